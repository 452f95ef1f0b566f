"""From a response to its records. A bundle carries this folder and `models`, and nothing else."""
