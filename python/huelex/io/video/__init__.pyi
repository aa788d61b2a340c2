from ._decoding import open_video as open_video
from ._encoding import H264_OPTIONS as H264_OPTIONS
from ._encoding import LabelVideoWriter as LabelVideoWriter
from ._encoding import VideoWriter as VideoWriter
from ._receiving import Reception as Reception
from ._receiving import is_jpeg_series as is_jpeg_series
from ._streams import holds_video as holds_video
