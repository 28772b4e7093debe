# A block that was already placed is taken out again, and must be put back.
vary:
  - names: [first, second, spare, bowl, tray]
    from: [red, green, blue, yellow, orange, purple, white, black, grey]
instruction: Put the $first block and the $second block in the $bowl bowl, then put the bowl on the tray.
objects:
  - {id: first, shape: block, color: $first}
  - {id: second, shape: block, color: $second}
  - {id: spare, shape: block, color: $spare}
  - {id: bowl, shape: bowl, color: $bowl}
  - {id: tray, shape: tray, color: $tray}
disturbances:
  - one_of:
      - {when: [inside, second, bowl], move: first, to: table}
      - {when: [at, bowl, tray], move: {one_of: [first, second]}, to: table}
goal:
  - [inside, first, bowl]
  - [inside, second, bowl]
  - [at, bowl, tray]
