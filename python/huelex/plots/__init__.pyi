from ._figures import check_figure as check_figure
from ._figures import save_figure as save_figure
from ._shares import plotting_shares as plotting_shares
