# The table looks the same after every round, so only memory knows when to stop.
vary:
  - {names: [color, tray, button], from: [red, green, blue, yellow, orange, purple, white, black, grey]}
  - {names: [n], from: [2, 3, 4]}
instruction: Put the $color block on the tray $n times, then press the button.
objects:
  - {id: block, shape: block, color: $color}
  - {id: tray, shape: tray, color: $tray}
  - {id: button, shape: button, color: $button}
history:
  - {relation: [on, block, tray], times: $n}
  - [pressed, button]
