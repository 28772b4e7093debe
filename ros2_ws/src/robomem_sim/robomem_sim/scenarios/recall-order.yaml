# Three colours are shown one after another and vanish. Blocks must follow in that order.
vary:
  - {names: [a, b, c], from: [red, green, blue, yellow, orange, purple]}
  - {names: [first, second, third], from: [$a, $b, $c], repeats: 2}
  - {names: [bowl], from: [white, black, grey]}
instruction: Watch the colours, then put blocks in the bowl in the same order.
objects:
  - {id: $a, shape: block, color: $a, copies: 2}
  - {id: $b, shape: block, color: $b, copies: 2}
  - {id: $c, shape: block, color: $c, copies: 2}
  - {id: bowl, shape: bowl, color: $bowl}
show:
  - cue: $first
  - cue: $second
  - cue: $third
history:
  - [inside, {shape: block, color: $first}, bowl]
  - [inside, {shape: block, color: $second}, bowl]
  - [inside, {shape: block, color: $third}, bowl]
goal:
  - [inside, {shape: block, color: $first}, bowl]
  - [inside, {shape: block, color: $second}, bowl]
  - [inside, {shape: block, color: $third}, bowl]
