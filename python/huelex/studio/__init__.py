"""A page in the browser that shows why a pixel got its name, and edits the lexicon.

`_server` listens, `_socket` carries commands to the `Session` and its `View` back, and `page/`
draws that view. Every answer comes from the layers below.
"""

from huelex._extras import require

require("tornado", "studio")

from huelex.studio._server import serve  # noqa: E402
from huelex.studio._session import Session  # noqa: E402

__all__ = ["Session", "serve"]
