"""The parts of gpu_workstation.py."""
