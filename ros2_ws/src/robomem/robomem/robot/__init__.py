"""The robot as its URDF describes it: joints, limits, kinematics and shape."""
