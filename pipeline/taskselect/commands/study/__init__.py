"""What the commands of a study share: its options, and the objects made from them."""
