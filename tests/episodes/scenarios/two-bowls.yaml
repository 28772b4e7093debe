instruction: Move the yellow and purple blocks into the black bowl, then put the orange block in the green bowl.
objects:
  - {id: a, shape: block, color: yellow}
  - {id: b, shape: block, color: purple}
  - {id: c, shape: block, color: orange}
  - {id: dark, shape: bowl, color: black}
  - {id: light, shape: bowl, color: green}
disturbances:
  - {when: [inside, b, dark], move: a, to: light}
  - {when: [inside, c, light], move: b, to: table}
goal:
  - [inside, a, dark]
  - [inside, b, dark]
  - [inside, c, light]
