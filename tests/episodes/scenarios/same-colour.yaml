instruction: place the RED block into the red bowl
objects:
  - {id: a, shape: block, color: red}
  - {id: b, shape: block, color: green}
  - {id: bowl, shape: bowl, color: red}
disturbances:
  - {when: [inside, a, bowl], move: a, to: table}
goal:
  - [inside, a, bowl]
