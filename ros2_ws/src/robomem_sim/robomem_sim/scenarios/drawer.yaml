# A block is shut in a drawer, which somebody opens again. After a restart, it is fetched from memory.
vary:
  - {names: [wanted, other], from: [red, green, blue, yellow, orange, purple]}
  - {names: [drawer], from: [white, grey, black, red, green, blue, yellow, orange, purple]}
  - {names: [bowl], from: [white, black, grey]}
objects:
  - {id: drawer, shape: drawer, color: $drawer}
  - {id: wanted, shape: block, color: $wanted}
  - {id: other, shape: block, color: $other}
  - {id: bowl, shape: bowl, color: $bowl}
tasks:
  - instruction: Put the $wanted block in the drawer and close it.
    disturbances: [{when: [closed, drawer], open: drawer}]
    goal: [[inside, wanted, drawer], [closed, drawer]]
  - restart: true
    instruction: Put the $wanted block in the bowl.
    goal: [[inside, wanted, bowl], [at_start, other]]
