from ._decoding import open_video as open_video
from ._encoding import H264_OPTIONS as H264_OPTIONS
from ._encoding import LabelVideoWriter as LabelVideoWriter
from ._encoding import VideoWriter as VideoWriter
from ._streams import holds_video as holds_video
