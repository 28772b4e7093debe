instruction: Put all the blocks in the bowl.
objects:
  - {id: a, shape: block, color: red}
  - {id: b, shape: block, color: green}
  - {id: c, shape: block, color: blue}
  - {id: d, shape: block, color: yellow}
  - {id: bowl, shape: bowl, color: white}
goal: [[inside, a, bowl], [inside, b, bowl], [inside, c, bowl], [inside, d, bowl]]
