"""The variables that keep the model libraries from reporting to their makers. They are read on import."""

# ONNX Runtime would otherwise keep an id of this machine, and send it to Microsoft with each model that is loaded.
NO_TELEMETRY = {"ORT_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
