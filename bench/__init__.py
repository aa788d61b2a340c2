import os

# Unless told not to, ONNX Runtime and OpenVINO report to their makers as they are imported.
os.environ.update(ORT_DISABLE_TELEMETRY="1", OPENVINO_TELEMETRY_OPTOUT="1")
