"""Open every layer of a GeoPackage in headless QGIS, draw it, and print what QGIS made of it.

Run by the system's Python, which has QGIS: qgis_probe.py FILE FOLDER_FOR_PICTURES
"""

import json
import sys
from collections import Counter
from pathlib import Path

from qgis.core import (
    QgsApplication,
    QgsMapRendererSequentialJob,
    QgsMapSettings,
    QgsProviderRegistry,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QSize


def draw(layer):
    settings = QgsMapSettings()
    settings.setLayers([layer])
    settings.setDestinationCrs(layer.crs())
    settings.setEllipsoid("EPSG:7030")
    settings.setOutputSize(QSize(900, 640))
    settings.setExtent(layer.extent())
    job = QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    return job.renderedImage()


def describe(layer, picture):
    facts = {
        "valid": layer.isValid(),
        "rows": layer.featureCount(),
        "aliases": {field.name(): field.alias() for field in layer.fields()},
    }
    if not layer.isSpatial():
        return facts
    image = draw(layer)
    image.save(str(picture))
    pixels = Counter(memoryview(image.constBits().asstring(image.byteCount())).cast("I"))
    legend = [
        {"label": item.label(), "pixels": pixels[item.symbol().color().rgba()]}
        for item in layer.renderer().legendSymbolItems()
    ]
    return facts | {"renderer": layer.renderer().type(), "legend": legend}


def main(path, folder):
    found = {}
    for part in QgsProviderRegistry.instance().querySublayers(path):
        layer = QgsVectorLayer(part.uri(), part.name(), "ogr")
        found[part.name()] = describe(layer, Path(folder) / f"{part.name()}.png")
    print(json.dumps(found))


if __name__ == "__main__":
    application = QgsApplication([], False)
    application.initQgis()
    main(*sys.argv[1:])
    application.exitQgis()
