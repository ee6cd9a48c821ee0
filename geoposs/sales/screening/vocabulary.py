"""The words by which files describe their rows.

Patterns for names meet them without case, accents, spaces or punctuation. Patterns for cells meet
them in lower case and without accents.
"""

NO = r"^(?:n|no|f|false|0|non|faux|nein|nee|falsch|u|unqualified|disqualified|invalid)$"
DOOR_COLUMN = r"(?:unit|apt|apartment|flat|door|lot)(?:no|num|number|id)?|saon|floor|stor(?:e)?y.*"

# What was sold. A row that is none of these three is a dwelling.
ANNEX = r"\b(?:dependances?|annex|cellars?|garages?|outbuildings?|parking|stellplatz|storage)\b"
LAND = (
    r"\b(?:vacant|land|lots?|plots?|acreage|farmland|agricultural|terrains?|terreno|solar"
    r"|(?:bau)?grundstuck|bouwgrond)\b"
)
PLOT = r"^土地$|^宅地\(土地\)$|\b(?:tomt|tontti|dzia.ka|kavel|lote|parcela|pozemek|byggegrund)\b"
NOT_TO_BUILD_ON = r"farm|agri|forest|wood|pasture|acreage|acker|rustic|rural|林|農"
#: Whole cells that are no home, in a column that calls most other rows homes.
NO_HOME = (
    r"^(?:(?:vacant )?land|plot|parking(?: space)?|garage|shop|office|terrain|terreno|garaje"
    r"|grundstuck|stellplatz|土地|宅地\(土地\)|林地|農地|토지|[車车]位|駐車場|工廠|廠辦|倉庫)$"
    r"|^(?:店面|店[鋪铺舗]|商铺|辦公商業)"
)
A_BUILDING = r"建物|房地|住宅|公寓|華廈|透天|套房|マンション|아파트"
BUSINESS = (
    r"\b(?:commercial\w*|comercial|commerce|industri\w+|retail|stores?|shops?|offices?|bureaux?"
    r"|warehouses?|factor(?:y|ies)|hotels?|motels?|restaurants?|church(?:es)?|schools?|hospitals?"
    r"|non.?residential|mixed.use|gewerbe\w*|buro|laden|kantoor|winkel|oficina|loja|galpao|negozio)\b"
)
_HOME = r"(?:house|home|flat|apartment|dwelling|cottage|maison|appartement|haus|casa|row|family)s?"
HOME = rf"\b(?:{_HOME}|condo\w*|apartament\w+|townho\w+|villas?|piso|wohnung|detached|terraced)\b"
#: "House with garage" and "warehouse apartment" are dwellings all the same.
DWELLING = rf"\b{_HOME}$|\b{_HOME}\b.*(?:\b(?:with|and|above|over|on|avec|et|mit|con)\b|w/|[&+])"

# Whether the price was made on the open market.
MARKET_FLAG = (
    r"(?:is)?(?:sale)?(?:qualified|qualification|qual|armslength|validsale|(?:open)?marketsale"
    r"|fullmarket(?:price|value))(?:sale|transaction)?(?:flag|code|ind|indicator|yn)?"
    r"|salevalid(?:ity)?"
)
NOT_MARKET_FLAG = (
    r"(?:is)?(?:no[nt](?:at)?(?:full|open)?(?:market|armslength)|unqualified|relatedpart(?:y|ies)"
    r"|foreclos(?:ure|ed)|distress(?:ed)?|belowmarket|familysale|nonuse?able)"
    r"(?:sale|price|value|transaction)?(?:flag|ind|indicator|yn)?"
)
#: An assessor's own verdict on a sale.
REJECTED_FLAG = (
    r"\w*outlier(?:flag|ind|sale)?|salefilter\w+|(?:is)?(?:excluded?|rejected)(?:sale|flag)?"
)
#: These may mean the same, or something else.
DOUBT_FLAG = (
    r"\w*(?:suspect|suspicious|anomal|atypi|invalid|exclu[ds]|ausreisser|aberrant)\w*(?<!exclusive)"
    r"|\w*(?:sale|deed|price|review|qa|qc)flag\w*|flag(?:ged)?(?:sale|price|deed)?|filter\w*"
)
_TAX = r"(?:vat|gst|tva|iva|btw|mwst|ust|moms)"
WITHOUT_TAX = (
    rf"(?:is|price)?(?:{_TAX}excl\w*|(?:ex(?:cl\w*)?|without|netof|hors|sin|ohne|zzgl){_TAX})"
    r"|(?:prix)?horstaxes?"
)
WITH_TAX = rf"(?:is|price)?(?:{_TAX}in[ck]l\w*|in[ck]l?\w*{_TAX})"
REMARKS_COLUMN = (
    r"備註|備考|备注|取引の事情等|remarks?|notes?|comments?|bemerkung(?:en)?|observa\w+"
)
BETWEEN_RELATIVES = (
    r"親友|亲友|親[屬属族]|亲属|等親|特殊關係|関係者間|between (?:relatives|family)"
    r"|\brelated part(?:y|ies)|\bfamily (?:sale|transfer)|entre (?:familiares|parents)"
)
#: Any entry in such a column gives the reason why a sale is not to be used.
EXCLUSION_COLUMN = r"(?:nonuse?(?:able)?|nal|exclusion|reject(?:ion)?|disqual\w*)(?:code|reason)"
TERMS_COLUMN = (
    r"(?:sales?|deed|transaction|transfer|instrument|document|doc)"
    r"(?:type|condition|terms|validity|qualification|desc|description|reason)"
    r"|(?:type|terms|conditions?)of(?:sale|deed|transfer)|validity|qualification|qualified|terms"
)
NOT_MARKET_TERMS = (
    r"\b(?:no[nt].?(?:an? |at )?(?:arm|market|valid|qualified)|unqualified|disqualified|invalid"
    r"|foreclos|sheriff|repossess|quit.?claim|gift|related|love and affection|tax (?:sale|deed)"
    r"|intra.?family|family (?:sale|transfer)|abnorm)|^family$"
)

# What cells say of a row, whatever their column is called. A code may stand before the words.
_CODED = r"^(?:\w{0,2}\d\w?\W+)?"
RENT = (
    r"(?:(?:for|to|monthly|annual|a|en|zur|te) )?(?:rent(?:al)?s?|lett?(?:ing)?s?|lease|loyers?"
    r"|louer|(?:kalt|warm)?miete|alquiler|arriendo|aluguel|locacao|affitto|huur|wynajem|kiralik"
    r"|аренда|賃貸|賃料|租金|出租|월세|전세)"
)
SALE_DEAL = (
    rf"{_CODED}(?:(?:for |re)?sales?|sell|sold|purchase|buy|vente|ven[dt]a|vendita|compra\w*"
    r"|(?:ver)?kauf|(?:ver)?koop|kop|fritt salg|deed$|sprzedaz|sat.s|satilik|продажа"
    r"|بيع|مبايعات|売買|買賣|买卖|매매)(?:$|\W)"
)
#: A buyer may well pay with a mortgage, so these count only in a column that also says "sale".
OTHER_DEAL = (
    rf"{_CODED}(?:{RENT}|mortgages?|loans?|grants?$|exchange|hypothe\w+|hipoteca|ipoteca|permuta"
    r"|deed of trust|trust deed|ipotek|adjudication|gave|gava"
    r"|ипотека|رهن|رهون|抵押|抵当権?)(?:$|\W)"
)
NO_MARKET_DEAL = (
    rf"{_CODED}(?:gifts?|donation|donacion|doacao|donazione|schenk[ui]ng|inheritance|herencia|heranca"
    r"|foreclos\w+|repossess\w+|sheriff'?s?|quit.?claim|part(?:ial)? interest|love and affection"
    r"|no[nt].?arm'?s.length|zwangsversteigerung|darowizna|дарение|هبة|هبات|贈与|贈與|赠与|증여)"
    r"(?: (?:deed|sale|registration|transfer))?$"
)
CODED_CELL = r"^\w{0,2}\d\w?\W+\w"
SOUND_DEAL = r"\b(?:valid|qualified|usable|good|normal|market|warranty)\b|^\W*(?:\d+\W+)?arm"
RESIDENTIAL = (
    r"^\W*(?:\d+\W+)?(?:residen\w+|h?abita\w+|wohn\w+|woon\w+|vivienda|mieszkal\w+"
    r"|single.family|住[宅家]|жил\w+)"
)
NOT_RESIDENTIAL = (
    rf"{_CODED}(?:comm?erci\w+|industri\w+|retail|offices?|shops?|vacant|non.?residen\w+"
    r"|nao residen\w+|gewerbe\w*|local comercial|negozio|winkel|kantoor|handlow"
    r"|商業|商业|店舗|事務所|нежил\w+)"
)
#: A home may stand in a commercial zone, or be bought by a firm.
ABOUT_SURROUNDINGS = r"zon|land|district|neighbo|near|street|road|buyer|seller|owner|view|都市|地域"

#: Herencia is a town, and Sheriff may be a street.
ABOUT_NAMES = r"town|city|munic|commun|county|street|road|addr|local|district|ward|neighbo"

# Whether the price buys one whole dwelling.
SEVERAL_FLAG = (
    r"(?:is)?(?:multi(?:ple)?(?:sale|parcels?|propert(?:y|ies)|lots?)|bulk|portfolio|package)"
    r"(?:sale)?(?:flag|ind|indicator|yn)?"
)
PARCEL_COUNT = (
    r"(?:n|no|num|nbr|number)(?:of)?(?:parcels|properties|pins)(?:in)?(?:sale|sold|deed)?"
    r"|(?:parcel|property)count"
)
DWELLING_COUNT = (
    r"(?:n|no|num|nbr?|nombre|number|anzahl|aantal)?(?:of|de)?(?:residential|res|living|dwelling)?"
    r"(?:units|dwellings|apartments|logements|wohneinheiten|wohnungen|woningen|viviendas)"
    r"(?:res|count)?|totalunits|unitcount|戸数|戶數"
)
_HOMES = r"(?:apartments|apts|flats|units|houses|dwellings|homes|appartements|wohnungen|viviendas)"
SEVERAL_IN_ADDRESS = (
    rf"^(?:(?:block|portfolio) of )?\d+ (?:no\.? )?(?:residential )?{_HOMES}(?:,|$| (?:at|in|on) )"
    rf"|^{_HOMES} \d+ ?(?:-|to) ?\d+"
)
SHARE = (
    r"(?:percent(?:age)?|pct|fraction)(?:of)?"
    r"(?:interest|trans(?:ferred)?|sold|conveyed|ownership|share)(?:transferred|conveyed)?"
    r"|(?:ownership)?(?:share|interest)(?:of)?(?:sale|sold|transferred|conveyed|percent|pct)?"
    r"|quotepart|anteil"
)
SHARE_FLAG = r"(?:is)?(?:part(?:ial)?(?:interest|share|sale)|sharedownership)(?:flag|ind|yn)?"

# Whether there was a sale at all.
STATUS_COLUMN = r"(?:listing|mls|sale|standard|home|property)?(?:status|statut)|listingtype"
SOLD = r"\b(?:sold|closed|completed|vendu|verkauft|verkocht)\b"
FOR_SALE = (
    r"\b(?:for (?:sale|rent)|to let|under (?:offer|contract)|coming soon|contingent|on market"
    r"|a vendre|en vente|te koop|zu verkaufen|zum kauf|en venta|a venda|in vendita|till salu)\b"
)
#: Assessors also call a parcel active, so these need more to go on.
UNSOLD = r"^(?:active|pending|available|listed|new|withdrawn|expired|cancell?ed)\b"

# How well a geocoder found the address.
PRECISION_COLUMN = (
    r"(?:geo(?:code[dr]?|coding)?|match|result|location|addr(?:ess)?|accuracy)"
    r"(?:types?|level|accuracy|precision|quality)|accuracy|precision|granularity"
)
VAGUE = (
    r"^(?:approximate|(?:sub)?locality|municipality|city|town|village|commune|county|state"
    r"|(?:sub)?region|country|administrative|zip(?: ?code)?)\b"
)

#: By register and screen, the names of a column and the codes in it.
IN_REGISTERS = {
    ("dvf", "not-homes"): (("nature_mutation",), "terrain ?a ?batir"),
    ("dvf", "not-market"): (("nature_mutation",), "echange|adjudication|expropriation"),
    ("dvf", "off-plan"): (("nature_mutation",), "futur"),
    ("price-paid", "not-homes"): (("property_type",), "^(?:o|other)$"),
    ("price-paid", "not-market"): (
        ("transaction_category", "ppd_category_type", "ppd_category"),
        "^b$",
    ),
}
