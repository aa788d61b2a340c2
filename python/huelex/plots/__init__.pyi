from ._figures import check_figure as check_figure
from ._figures import save_figure as save_figure
from ._munsell import munsell_chart as munsell_chart
from ._shares import plotting_shares as plotting_shares
from ._spaces import AXIS_NAMES as AXIS_NAMES
from ._spaces import gamut_box as gamut_box
