{% macro symbol(name, entry) %}
{% set quiet = entry is not none and style.quiet[entry] %}
{% set colour = "0,0,0,0" if entry is none else style.colours[entry] %}
{% if geometry == "points" %}
<symbol name="{{ name }}" type="marker" alpha="1">
  <layer class="SimpleMarker" enabled="1" pass="{{ 0 if quiet else 1 }}">
    <prop k="name" v="circle"/>
    <prop k="color" v="{{ colour }}"/>
    {% if style.name == "sales" %}
    <prop k="outline_style" v="no"/>
    <prop k="size" v="{{ 0.8 if quiet else 1.2 }}"/>
    {% else %}
    <prop k="outline_color" v="{{ colour if entry is none else '#ffffff' }}"/>
    <prop k="outline_width" v="0.3"/>
    <prop k="size" v="3"/>
    {% endif %}
  </layer>
</symbol>
{% elif geometry == "polygons" %}
<symbol name="{{ name }}" type="fill" alpha="1">
  <layer class="SimpleFill" enabled="1" pass="{{ 0 if quiet else 1 }}">
    <prop k="color" v="{{ colour }}"/>
    <prop k="outline_color" v="{{ colour if entry is none else '#ffffff' }}"/>
    <prop k="outline_width" v="0.3"/>
  </layer>
</symbol>
{% else %}
{# Widths are metres on the ground, kept between two sizes in millimetres on the screen. #}
<symbol name="{{ name }}" type="line" alpha="1">
  <layer class="SimpleLine" enabled="1" pass="{{ 0 if quiet else 1 }}">
    <prop k="line_color" v="{{ colour }}"/>
    <prop k="capstyle" v="round"/>
    <prop k="joinstyle" v="round"/>
    <prop k="line_width" v="{{ 7 if quiet else 16 }}"/>
    <prop k="line_width_unit" v="RenderMetersInMapUnits"/>
    <prop k="width_map_unit_scale" v="{{ '3x:0,0,1,0.2,1,0.8' if quiet else '3x:0,0,1,0.45,1,1.8' }}"/>
  </layer>
</symbol>
{% endif %}
{% endmacro %}
{% macro symbols() %}
  <symbols>{% for entry, _, _ in entries %}{{ symbol(loop.index0, entry) }}{% endfor %}</symbols>
  <source-symbol>{{ symbol(0, 0) }}</source-symbol>
{% endmacro %}
{% if not bare %}
<!DOCTYPE qgis PUBLIC 'http://mrcc.com/qgis.dtd' 'SYSTEM'>
<qgis version="3.22.0" styleCategories="Symbology|Fields|MapTips">
{% endif %}
{% if style and style.bounds %}
{# Levels draw one class after another, which would bury cheap sales beneath dear ones. #}
<renderer-v2 type="graduatedSymbol" attr="{{ source }}" graduatedMethod="GraduatedColor" symbollevels="{{ (geometry != 'points') | int }}">
  <ranges>
  {% for _, label, (lower, upper) in entries %}
    <range symbol="{{ loop.index0 }}" label="{{ label }}" render="true" lower="{{ lower }}" upper="{{ upper }}"/>
  {% endfor %}
  </ranges>
  {{ symbols() }}
</renderer-v2>
{% elif style and style.categories %}
<renderer-v2 type="categorizedSymbol" attr="{{ source }}" symbollevels="1">
  <categories>
  {% for _, label, category in entries %}
    <category symbol="{{ loop.index0 }}" label="{{ label }}" render="true" value="{{ category }}"/>
  {% endfor %}
  </categories>
  {{ symbols() }}
</renderer-v2>
{% elif style %}
<renderer-v2 type="singleSymbol"><symbols>{{ symbol(0, 0) }}</symbols></renderer-v2>
{% endif %}
<aliases>
{% for field, alias in aliases.items() %}
  <alias field="{{ field }}" name="{{ alias }}"/>
{% endfor %}
</aliases>
<mapTip>{{ tip }}</mapTip>
{% if bare and credits %}
<resourceMetadata><rights>{{ credits }}</rights></resourceMetadata>
{% endif %}
{% if not bare %}
</qgis>
{% endif %}
