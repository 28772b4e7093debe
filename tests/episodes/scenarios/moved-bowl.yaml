instruction: Put the bowl onto the tray. Then put the white block in the bowl.
objects:
  - {id: a, shape: block, color: white, position: [0.42, -0.25]}
  - {id: bowl, shape: bowl, color: blue}
  - {id: tray, shape: tray, color: yellow}
disturbances:
  - {when: [inside, a, bowl], move: bowl, to: table}
goal:
  - [inside, a, bowl]
  - [at, bowl, tray]
  - [at, a, tray]
