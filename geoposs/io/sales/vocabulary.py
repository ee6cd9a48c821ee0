"""The words by which files name their columns and describe their rows.

Patterns for names meet them without case, accents, spaces or punctuation. Patterns for cells meet
them in lower case and without accents.
"""

#: For each role, the first of these that a file has and fills is taken.
COLUMNS = {
    "price": (
        *("price", "sale_price", "price_paid", "sold_price", "sales_price", "transaction_price"),
        *(
            "purchase_price",
            "sale_amount",
            "resale_price",
            "close_price",
            "total_price",
            "valeur_fonciere",
        ),
        *("prix", "prix_de_vente", "precio", "prezzo", "kaufpreis", "preis", "koopsom", "總價元"),
    ),
    "date": (
        *("date", "sale_date", "date_of_sale", "date_sold", "sold_date", "transaction_date"),
        *("deed_date", "date_of_transfer", "transfer_date", "close_date", "closing_date"),
        *("date_mutation", "date_de_vente", "fecha", "datum", "verkaufsdatum", "交易年月日"),
        *("year", "sale_year", "year_sold", "yr_sold", "annee", "jahr", "month"),
    ),
    "dwelling_type": (
        *("dwelling_type", "property_type", "type_local", "house_type", "home_type"),
        *("type_de_bien", "type", "flat_type", "use_type", "building_type", "bldg_type"),
        *("prop_type", "building_class_category", "category_code_description", "property_use"),
        *("property_category", "use_description", "land_use", "objektart", "woningtype"),
    ),
    "area": (
        *("floor_area", "living_area", "total_floor_area", "surface_reelle_bati"),
        *("surface_habitable", "wohnflache", "area", "surface", "total_livable_area"),
        *("sqft_living", "living_sqft", "square_feet", "gross_square_feet", "sqft", "sqm"),
        *("gross_living_area", "gross_building_area", "gla", "gba"),
    ),
    "sale_id": (
        *("sale_id", "id_mutation", "transaction_id", "deed_id", "transaction_unique_identifier"),
        *(
            f"{paper}_{number}"
            for paper in ("deed", "doc", "document", "sale_document", "instrument", "recording")
            for number in ("no", "num", "nbr", "number", "id", "ref")
        ),
        *("book_page", "dealing_number", "unique_id", "id"),
    ),
}
MONTH_COLUMNS = ("month", "sale_month", "month_sold", "mo_sold", "mois", "monat")
ADDRESS_COLUMNS = (
    *("address", "full_address", "street_address", "property_address", "adresse", "direccion"),
    *("indirizzo", "adres", "street", "street_name", "adresse_nom_voie", "location"),
)

#: For each unit, its spellings and its size in square metres.
AREA_UNITS = {
    "m²": (r"m2|sq ?m|square ?met(?:re|er)s?|qm|mq|平方公尺", 1.0),
    "sq ft": (r"ft2|sq ?f(?:ee)?t|sf|square ?f(?:ee|oo)t(?:age)?", 0.3048**2),
    "sq yd": (r"yd2|sq ?yds?|square ?yards?", 0.9144**2),
    "ping": (r"ping|tsubo|pyeong|坪|평", 400 / 121),
}
SCALES = {"": 1.0, "thousands": 1e3, "tens of thousands": 1e4, "millions": 1e6}
SCALES_IN_NAMES = {
    "millions": r"million|\b(?:mn|mio|mln|meur|musd)\b|\bm ?[€£$]|[€£$] ?m\b(?!2)",
    "tens of thousands": r"[万萬]|(?<!\d)10,?000(?!\d)",
    "thousands": r"thousand|millier|\b(?:k(?:eur|usd|gbp|chf)?|teur|tsd|tkr)\b|(?<!\d)1?,?000s?\b",
}
SCALES_IN_CELLS = {"k": 1e3, "m|mn|mio|million": 1e6}
ASKING_PRICE = r"\b(?:asking|list(?:ed|ing)?|offer|guide)\b"

YES = r"^(?:y|yes|t|true|1|x|oui|vrai|ja|wahr|si|\*+)$"
NO = r"^(?:n|no|f|false|0|non|faux|nein|nee|falsch|u|unqualified|disqualified|invalid)$"

# What was sold. A row that is none of these three is a dwelling.
ANNEX = r"\b(?:dependances?|annex|cellars?|garages?|outbuildings?|parking|stellplatz|storage)\b"
LAND = (
    r"\b(?:vacant|land|lots?|plots?|acreage|farmland|agricultural|terrains?|terreno|solar"
    r"|(?:bau)?grundstuck|bouwgrond)\b"
)
BUSINESS = (
    r"\b(?:commercial\w*|comercial|commerce|industri\w+|retail|stores?|shops?|offices?|bureaux?"
    r"|warehouses?|factor(?:y|ies)|hotels?|motels?|restaurants?|church(?:es)?|schools?|hospitals?"
    r"|non.?residential|mixed.use|gewerbe\w*|buro|laden|kantoor|winkel|oficina)\b"
)
_HOME = r"(?:house|home|flat|apartment|dwelling|cottage|maison|appartement|haus|casa|row|family)s?"
#: "House with garage" and "warehouse apartment" are dwellings all the same.
DWELLING = rf"\b{_HOME}$|\b{_HOME}\b.*(?:\b(?:with|and|above|over|on|avec|et|mit|con)\b|w/|[&+])"
OTHER_TYPES = (
    r"^(?:street address|(?:sub)?premise|route|housenumber|street|establishment.*|postal code"
    r"|.*political|(?:sub)?locality|municipality|administrative|(?:point|street)address"
    r"|point|feature|sale|sold|resale|vente)$"
)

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

# Whether the price buys one whole dwelling.
SEVERAL_FLAG = (
    r"(?:is)?(?:multi(?:ple)?(?:sale|parcels?|propert(?:y|ies)|lots?)|bulk|portfolio|package)"
    r"(?:sale)?(?:flag|ind|indicator|yn)?"
)
PARCEL_COUNT = (
    r"(?:n|no|num|nbr|number)(?:of)?(?:parcels|properties|pins)(?:in)?(?:sale|sold|deed)?"
    r"|(?:parcel|property)count"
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
    r"|a vendre|en vente|te koop)\b"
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
