"""Runs inside the lab's OpenStack environment, with the lab's `run` folder as the working directory."""
