import textward
from textward.cli import options
from textward.cli.output import show
from textward.report.terminal import data_summary


def data(
    source: options.Data,
    text_column: options.TextColumn = None,
    pair_column: options.PairColumn = None,
    label_column: options.LabelColumn = None,
    label_map: options.LabelMap = None,
    id_column: options.IdColumn = None,
    as_json: options.Json = False,
) -> None:
    """Show how a file is read."""
    described = textward.read(**options.passed_on(locals()), labelled=None).describe()
    show(described, data_summary(described), as_json)
