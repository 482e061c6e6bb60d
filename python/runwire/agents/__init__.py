"""What the streams of coding agents mean: their runs, usage and traces."""
