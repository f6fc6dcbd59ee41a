"""`calibrate --model-file`: a saved model, updated for new patients."""
