"""Models of formats 1 and 2, which also calibrated bounds on price classes."""

from typing import Any


def migrated(stored: dict[str, Any], attached: dict[str, Any]) -> dict[str, Any]:
    if stored["version"] > 2:
        return stored
    # Format 1 knew only raw prices and uncorrected metrics, and left the rest to its GeoPackage.
    implied = {
        "adjusted": False,
        "corrected_edges": False,
        "per_area": attached.get("per_area"),
        "dwelling_type": attached.get("dwelling_type"),
        "calibration": stored["calibration"],
    }
    return stored | {"settings": implied | stored["settings"]}
