# A block is covered and the cups are shuffled. The first cup lifted must be the right one.
vary:
  - {names: [color, cups], from: [red, green, blue, yellow, orange, purple, white, black, grey]}
instruction: Lift the cup that hides the $color block.
objects:
  - {id: block, shape: block, color: $color}
  - {id: cup, shape: cup, color: $cups, copies: {one_of: [3, 4, 5]}}
show:
  - cover: {block: block, cup: cup1}
  - shuffle
history:
  - [held_by, cup1, arm]
goal:
  - [held_by, cup1, arm]
