"""GStreamer's RTSP server on 127.0.0.1, for the system's Python: rtsp_server.py PORT PASSWORD FILE.

/live is a red camera, /private the same behind a Digest login, and /recording is FILE. Video
travels within the RTSP connection, so no other port is opened. It prints its port when it is ready.
"""

import sys

import gi

gi.require_version("Gst", "1.0")
gi.require_version("GstRtspServer", "1.0")
from gi.repository import GLib, Gst, GstRtsp, GstRtspServer  # noqa: E402

port, password, file = sys.argv[1:]
Gst.init(None)
CAMERA = (
    "videotestsrc is-live=true pattern=red ! video/x-raw,width=96,height=64,framerate=25/1 "
    "! openh264enc gop-size=5"
)


def token(role):
    result = GstRtspServer.RTSPToken()
    result.set_string("media.factory.role", role)
    return result


auth = GstRtspServer.RTSPAuth()
auth.set_supported_methods(GstRtsp.RTSPAuthMethod.DIGEST)
auth.add_digest("admin", password, token("admin"))
server = GstRtspServer.RTSPServer(address="127.0.0.1", service=port)
auth.set_default_token(token("anyone"))
server.set_auth(auth)
for path, source, role in [
    ("/live", CAMERA, "anyone"),
    ("/private", CAMERA, "admin"),
    ("/recording", f'filesrc location="{file}" ! qtdemux', "anyone"),
]:
    factory = GstRtspServer.RTSPMediaFactory()
    factory.set_launch(f"( {source} ! h264parse ! rtph264pay name=pay0 pt=96 )")
    factory.set_protocols(GstRtsp.RTSPLowerTrans.TCP)
    permissions = GstRtspServer.RTSPPermissions()
    for each in ("anyone", "admin"):  # Without the right to construct, the answer is 401.
        permissions.add_permission_for_role(each, "media.factory.access", True)
        permissions.add_permission_for_role(each, "media.factory.construct", each == role)
    factory.set_permissions(permissions)
    server.get_mount_points().add_factory(path, factory)
if not server.attach(None):
    sys.exit("the port is taken")
print(server.get_bound_port(), flush=True)
GLib.MainLoop().run()
