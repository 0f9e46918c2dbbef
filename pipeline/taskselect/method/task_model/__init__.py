"""How a change's logits vary together over tasks: behind `calibrated`, and plans' intervals."""
