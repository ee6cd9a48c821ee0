async function exploreStreets(map, packed) {
  const streets = await unpackStreets(packed);
  const renderer = L.canvas({ tolerance: 5 });
  const lines = streets.lines.map(({ row, points }) =>
    L.polyline(points.map(([lon, lat]) => [lat, lon]), { renderer, row }),
  );
  L.featureGroup(lines)
    .bindPopup((line) => cardOf(streets, line.options.row), { minWidth: 270, maxWidth: 270 })
    .addTo(map);

  const choice = element("select", "", ...streets.themes.map(({ name }) => new Option(name)));
  const key = element("div", "key", choice, element("div", ""));
  L.DomEvent.disableClickPropagation(key);
  Object.assign(L.control({ position: "topright" }), { onAdd: () => key }).addTo(map);

  function paint() {
    const theme = streets.themes[choice.selectedIndex];
    const weight = Math.min(5, Math.max(1, 2 ** (map.getZoom() - 13) * 1.3));
    for (const line of lines) {
      const { colour, width } = strokeOf(streets, theme, line.options.row);
      line.setStyle({ color: colour, weight: weight * width });
    }
    key.lastChild.replaceWith(legendOf(streets, theme));
  }
  choice.addEventListener("change", paint);
  map.on("zoomend", paint);
  paint();
}
