"""What is true when: periods, the two clocks, and conflicts."""
