instruction: Please put the blue, black and red blocks in the bowl.
objects:
  - {id: a, shape: block, color: blue}
  - {id: b, shape: block, color: black}
  - {id: c, shape: block, color: red}
  - {id: bowl, shape: bowl, color: grey}
goal:
  - [inside, a, bowl]
  - [inside, b, bowl]
  - [inside, c, bowl]
