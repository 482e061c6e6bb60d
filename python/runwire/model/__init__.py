"""What the linked schemas allow at each place."""
