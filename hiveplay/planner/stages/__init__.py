"""What the MapReduce compiler and the Tez compiler have in common."""
