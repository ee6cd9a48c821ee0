{% macro symbol(name, entry) %}
{% set quiet = style.quiet[entry] %}
{% if points %}
<symbol name="{{ name }}" type="marker" alpha="1">
  <layer class="SimpleMarker" enabled="1" pass="{{ 0 if quiet else 1 }}">
    <prop k="name" v="circle"/>
    <prop k="color" v="{{ style.colours[entry] }}"/>
    <prop k="outline_style" v="no"/>
    <prop k="size" v="{{ 8 if quiet else 12 }}"/>
    <prop k="size_unit" v="RenderMetersInMapUnits"/>
    <prop k="size_map_unit_scale" v="3x:0,0,1,0.7,1,2.6"/>
  </layer>
</symbol>
{% else %}
{# Widths are metres on the ground, kept between two sizes in millimetres on the screen. #}
<symbol name="{{ name }}" type="line" alpha="1">
  <layer class="SimpleLine" enabled="1" pass="{{ 0 if quiet else 1 }}">
    <prop k="line_color" v="{{ style.colours[entry] }}"/>
    <prop k="capstyle" v="round"/>
    <prop k="joinstyle" v="round"/>
    <prop k="line_width" v="{{ 7 if quiet else 16 }}"/>
    <prop k="line_width_unit" v="RenderMetersInMapUnits"/>
    <prop k="width_map_unit_scale" v="{{ '3x:0,0,1,0.2,1,0.8' if quiet else '3x:0,0,1,0.45,1,1.8' }}"/>
  </layer>
</symbol>
{% endif %}
{% endmacro %}
<!DOCTYPE qgis PUBLIC 'http://mrcc.com/qgis.dtd' 'SYSTEM'>
<qgis version="3.22.0" styleCategories="Symbology|Fields">
{% if style and style.bounds %}
<renderer-v2 type="graduatedSymbol" attr="{{ source }}" graduatedMethod="GraduatedColor" symbollevels="{{ style.has_gaps | int }}">
  <ranges>
  {% for lower, upper in ranges %}
    <range symbol="{{ loop.index0 }}" label="{{ style.labels[loop.index0] }}" render="true"
           lower="{{ lower }}" upper="{{ upper }}"/>
  {% endfor %}
  </ranges>
  <symbols>{% for _ in ranges %}{{ symbol(loop.index0, loop.index0) }}{% endfor %}</symbols>
  <source-symbol>{{ symbol(0, 0) }}</source-symbol>
</renderer-v2>
{% elif style and style.categories %}
<renderer-v2 type="categorizedSymbol" attr="{{ source }}" symbollevels="1">
  <categories>
  {# To QGIS, the empty category is every other value. #}
  {% for category in style.categories + [""] %}
    <category symbol="{{ loop.index0 }}" label="{{ style.labels[loop.index0] }}" render="true"
              value="{{ category }}"/>
  {% endfor %}
  </categories>
  <symbols>{% for label in style.labels %}{{ symbol(loop.index0, loop.index0) }}{% endfor %}</symbols>
  <source-symbol>{{ symbol(0, 0) }}</source-symbol>
</renderer-v2>
{% elif style %}
<renderer-v2 type="singleSymbol"><symbols>{{ symbol(0, 0) }}</symbols></renderer-v2>
{% endif %}
<aliases>
{% for field, alias in aliases.items() %}
  <alias field="{{ field }}" name="{{ alias }}"/>
{% endfor %}
</aliases>
</qgis>
