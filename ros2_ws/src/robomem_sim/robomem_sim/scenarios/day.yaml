# A day at one table. Most instructions make sense only to a robot that remembers the ones before.
vary:
  - {names: [a, b, c, d, cup], from: [red, green, blue, yellow, orange, purple]}
  - {names: [bowl, tray], from: [white, black, grey]}
objects:
  - {id: a, shape: block, color: $a}
  - {id: b, shape: block, color: $b}
  - {id: c, shape: block, color: $c}
  - {id: d, shape: block, color: $d}
  - {id: bowl, shape: bowl, color: $bowl}
  - {id: tray, shape: tray, color: $tray}
  - {id: cup, shape: cup, color: $cup}
tasks:
  - instruction: Put the $a block in the bowl.
    goal: [[inside, a, bowl]]
  - changes: [{move: bowl, to: table}]
    instruction: Do the same with the $b block.
    goal: [[inside, b, bowl], [inside, a, bowl]]
  - instruction: Put it back where it was.
    goal: [[at_start, b], [inside, a, bowl]]
  - instruction: Put the $d block next to the $c block.
    goal: [[next_to, d, c], [at_start, c]]
  - instruction: Undo that.
    goal: [[at_start, d], [at_start, b], [at_start, c]]
  - instruction: Swap the $b block and the $c block.
    goal: [[at_start, b, c], [at_start, c, b]]
  - instruction: Hide the $d block under the cup.
    goal: [[covered_by, d, cup]]
  - changes: [{move: a, to: table}]
    instruction: From now on $a things go in the bowl.
    goal: [[on, a, table], [covered_by, d, cup]]
  - instruction: Put the $b block on the tray.
    goal: [[on, b, tray]]
  - restart: true
    changes: [{move: b, to: table}]
    instruction: Do that again.
    goal: [[on, b, tray], [on, a, table]]
  - instruction: Get the $d block and put it on the tray.
    goal: [[on, d, tray], [on, b, tray]]
  - instruction: Put the $b block to the left of the $c block.
    goal: [[left_of, b, c], [at_start, c, b]]
  - changes: [{move: a, to: tray}]
    instruction: Tidy up.
    disturbances: [{when: [inside, a, bowl], move: a, to: table}]
    goal: [[inside, a, bowl], [on, d, tray], [left_of, b, c]]
