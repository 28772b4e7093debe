instruction: Put the green block on the tray, then place the grey block on the green block.
objects:
  - {id: low, shape: block, color: green}
  - {id: high, shape: block, color: grey}
  - {id: tray, shape: tray, color: white}
disturbances:
  - {when: [on, high, low], move: high, to: table}
goal:
  - [on, low, tray]
  - [on, high, low]
