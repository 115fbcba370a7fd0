"""A colour for each ranking method, the same in every figure and on the page."""

COLOURS = {
    "adaptive": "#d55e00",
    "adaptive-steps": "#e69f00",
    "sbfl": "#0072b2",
    "frequency": "#009e73",
    "q-gap": "#8c613c",
    "random": "#8a8a8a",
    "cluster-": "#cc79a7",
    "cluster+": "#7b3294",
    "cluster+-": "#e7298a",
    "tarantula": "#56b4e9",
    "ochiai": "#2b3f8c",
    "zoltar": "#17a2a8",
    "wong2": "#9a9a1c",
}


def colour_of(method: str) -> str:
    """A textbook form has its namesake's."""
    return COLOURS.get(method.removesuffix("-textbook"), "#444444")
