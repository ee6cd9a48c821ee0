"""The ``poss`` accessor. Each method is a plain function whose first argument is the streets."""

from typing import TYPE_CHECKING

import pandas as pd

from geoposs.lazy import Method, Unloaded

if TYPE_CHECKING:
    from geoposs import metrics, streets
    from geoposs.display import geopackage, step_plots
    from geoposs.sales import matching
    from geoposs.steps import attaching, dependencies, fitting, predicting, study
    from geoposs.valuation import front_door
else:
    metrics, streets, attaching = map(Unloaded, ["metrics", "streets", "steps.attaching"])
    fitting, predicting = map(Unloaded, ["steps.fitting", "steps.predicting"])
    geopackage, step_plots = map(Unloaded, ["display.geopackage", "display.step_plots"])
    dependencies, study = map(Unloaded, ["steps.dependencies", "steps.study"])
    front_door, matching = map(Unloaded, ["valuation.front_door", "sales.matching"])


@pd.api.extensions.register_dataframe_accessor("poss")
class PossAccessor:
    """Street values. Start with ``segments`` and ``value``."""

    def __init__(self, streets: pd.DataFrame) -> None:
        if getattr(streets, "active_geometry_name", None) is None:
            raise AttributeError("The poss accessor needs a GeoDataFrame of streets.")
        self._streets = streets

    value = Method(lambda: front_door.value, "_streets")
    segments = Method(lambda: streets.segments, "_streets")
    measure = Method(lambda: metrics.measure, "_streets")
    place = Method(lambda: matching.place, "_streets")
    unmatched = Method(lambda: matching.unmatched, "_streets")
    types = Method(lambda: metrics.types, "_streets")
    profiles = Method(lambda: metrics.profiles, "_streets")
    attach = Method(lambda: attaching.attach, "_streets")
    deciles = Method(lambda: attaching.deciles, "_streets")
    fit = Method(lambda: fitting.fit, "_streets")
    predict = Method(lambda: predicting.predict, "_streets")
    explain = Method(lambda: predicting.explain, "_streets")
    moran = Method(lambda: streets.moran, "_streets")
    clusters = Method(lambda: streets.clusters, "_streets")
    study = Method(lambda: study.study, "_streets")
    dependencies = Method(lambda: dependencies.dependencies, "_streets")
    to_gpkg = Method(lambda: geopackage.streets_to_gpkg, "_streets")
    plot_distribution = Method(lambda: step_plots.plot_distribution, "_streets")
    plot_profiles = Method(lambda: step_plots.plot_profiles, "_streets")
    plot_predicted = Method(lambda: step_plots.plot_predicted, "_streets")
    plot_moran = Method(lambda: step_plots.plot_moran, "_streets")
    plot_clusters = Method(lambda: step_plots.plot_clusters, "_streets")
    plot_shap_summary = Method(lambda: step_plots.plot_shap_summary, "_streets")
    plot_shap_dependence = Method(lambda: step_plots.plot_shap_dependence, "_streets")
    plot_shap_map = Method(lambda: step_plots.plot_shap_map, "_streets")
