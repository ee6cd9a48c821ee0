"""Open a GeoPackage's layers and its project in headless QGIS, and print what QGIS made of them.

Run by the system's Python, which has QGIS: qgis_probe.py FILE FOLDER_FOR_PICTURES

With no folder, it holds the streets open and obeys "view" and "edit" on standard input.
"""

import json
import sys
from collections import Counter
from pathlib import Path

from qgis.core import (
    QgsApplication,
    QgsExpression,
    QgsMapRendererSequentialJob,
    QgsMapSettings,
    QgsProject,
    QgsProviderRegistry,
    QgsRenderContext,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QSize
from qgis.PyQt.QtGui import QTextDocumentFragment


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


def features(layer):
    """The label that each feature is drawn under, and its map tip as a reader sees it."""
    renderer, context = layer.renderer().clone(), QgsRenderContext()
    context.setExpressionContext(layer.createExpressionContext())
    labels = {item.symbol().color().rgba(): item.label() for item in renderer.legendSymbolItems()}
    renderer.startRender(context, layer.fields())
    found = {"labels": [], "tips": []}
    for feature in layer.getFeatures():
        context.expressionContext().setFeature(feature)
        symbol = renderer.symbolForFeature(feature, context)
        found["labels"].append(symbol and labels[symbol.color().rgba()])
        if len(found["tips"]) < 3:
            tip = QgsExpression.replaceExpressionText(
                layer.mapTipTemplate(), context.expressionContext()
            )
            found["tips"].append(QTextDocumentFragment.fromHtml(tip).toPlainText())
    renderer.stopRender(context)
    return found


def describe(layer, picture):
    facts = {
        "valid": layer.isValid(),
        "crs": layer.crs().authid(),
        "rows": layer.featureCount(),
        "aliases": {field.name(): field.alias() for field in layer.fields()},
        "rights": layer.metadata().rights(),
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
    return facts | features(layer) | {"renderer": layer.renderer().type(), "legend": legend}


def project_in(path):
    project = QgsProject.instance()
    if not project.read(f"geopackage:{path}?projectName=geoposs"):
        return None
    layers = [
        {
            "name": node.name(),
            "valid": node.layer().isValid(),
            "shown": node.isVisible(),
            "renderer": node.layer().isSpatial() and node.layer().renderer().type(),
        }
        for node in project.layerTreeRoot().findLayers()
    ]
    credits = project.readEntry("CopyrightLabel", "/Label")[0]
    found = {"crs": project.crs().authid(), "layers": layers, "credits": credits}
    project.clear()
    return found


def report(path, folder):
    layers = {}
    for part in QgsProviderRegistry.instance().querySublayers(path):
        layer = QgsVectorLayer(part.uri(), part.name(), "ogr")
        layers[part.name()] = describe(layer, Path(folder) / f"{part.name()}.png")
    print(json.dumps({"layers": layers, "project": project_in(path)}))


def hold(path):
    layer = QgsVectorLayer(f"{path}|layername=streets", "streets", "ogr")
    for command in sys.stdin:
        if command.strip() == "edit":
            layer.startEditing()
        draw(layer)
        print(len(list(layer.getFeatures())), flush=True)


if __name__ == "__main__":
    application = QgsApplication([], False)
    application.initQgis()
    (report if len(sys.argv) > 2 else hold)(*sys.argv[1:])
    application.exitQgis()
