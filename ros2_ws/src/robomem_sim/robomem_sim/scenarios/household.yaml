# Everyday things that the operator names. One is hidden under the mug, and one is taken back out of the bowl.
vary:
  - {names: [first], from: [apple, lemon]}
  - {names: [second], from: [can, carton]}
instruction: Put the $first and the $second in the bowl, then pick up the mug that hides the strawberry.
objects:
  - {id: bowl, mesh: bowl, called: bowl}
  - {id: mug, mesh: mug, called: mug, upside_down: true}
  - {id: bottle, mesh: bottle, called: bottle}
  - {id: can, mesh: can, called: can}
  - {id: carton, mesh: carton, called: carton}
  - {id: $first, mesh: $first, called: $first}
  - {id: strawberry, mesh: strawberry, called: strawberry}
show:
  - cover: {block: strawberry, cup: mug}
disturbances:
  - {when: [inside, $second, bowl], move: $first, to: table}
goal:
  - [inside, $first, bowl]
  - [inside, $second, bowl]
  - [held_by, mug, arm]
