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
        *("preco", "cena", "pris", "fiyat", "цена", "거래금액", "取引価格", "成交价", "总价"),
        *("rent", "monthly_rent", "loyer", "miete", "kaltmiete", "alquiler", "aluguel", "huur"),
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
QUARTER_COLUMNS = ("quarter", "sale_quarter", "qtr", "trimestre", "quartal", "kwartaal")
DAY_COLUMNS = ("day", "sale_day", "day_sold", "jour", "tag", "계약일")
PARCEL_COLUMNS = (
    *("pin", "apn", "parcel", "parcel_id", "parcel_number", "parcel_no", "parid", "folio", "uprn"),
    *("property_id", "ssl", "bbl"),
)
DOOR_COLUMN = r"(?:unit|apt|apartment|flat|door|lot)(?:no|num|number|id)?|saon|floor|stor(?:e)?y.*"
# Where no column has a usual name, these narrow the choice among those whose cells would do.
AREA_IN_NAME = r"area|surface|superfic|flache|oppervlak|powierzch|площадь|面積|面积|면적"
NOT_FLOOR = (
    r"lot|land|plot|site|parcel|terr|grund|perceel|solar|garden|jardin|yard|balcon|garage|basement"
    r"|bsmt|pool|porch|deck|pri[cx]|pre[cizç]|valu|valor|cost|code|土地|대지|토지"
)
DATE_OF_SALE = (
    r"sale|sold|contract|trans|deed|record|regist|clos|settle|ven[dt]|kauf|계약|取引|成交"
)
NOT_DATE_OF_SALE = (
    r"buil|constr|birth|updat|modif|creat|extract|export|load|list|scrap|crawl|prev|prior|expir"
    r"|lease|inspect|assess|remodel|renov"
)
ADDRESS_COLUMNS = (
    *("address", "full_address", "street_address", "property_address", "adresse", "direccion"),
    *("indirizzo", "adres", "street", "street_name", "adresse_nom_voie", "location"),
)

#: For each unit, its spellings and its size in square metres.
AREA_UNITS = {
    "m²": (r"m2|sq ?m|square ?met(?:re|er)s?|qm|mq|kvm|м2|кв ?м|平方公尺|平方?米", 1.0),
    "sq ft": (r"ft2|sq ?f(?:ee)?t|sf|square ?f(?:ee|oo)t(?:age)?", 0.3048**2),
    "sq yd": (r"yd2|sq ?yds?|square ?yards?", 0.9144**2),
    "ping": (r"ping|tsubo|pyeong|坪|평", 400 / 121),
}
#: Only land is measured in these.
LAND_UNITS = r"h|ha|hectares?|ac|acres?"
AREA_UNIT_COLUMN = (
    r"(?:floor|living)?(?:area|surface|size)(?:type|units?|uom|measure)|uom|units?ofarea"
)
SCALES = {
    **{"": 1.0, "thousands": 1e3, "tens of thousands": 1e4, "lakhs": 1e5, "millions": 1e6},
    **{"crores": 1e7, "hundreds of millions": 1e8},
}
SCALES_IN_NAMES = {
    "hundreds of millions": r"[億亿억]",
    "crores": r"\b(?:crores?|cr)\b",
    "millions": r"million|\b(?:mn|mio|mln|meur|musd|mkr|msek|juta)\b|\bm ?[€£$]|[€£$] ?m\b(?!2)"
    r"|百[万萬]|백만|млн",
    "lakhs": r"\b(?:lakh|lac)s?\b",
    "tens of thousands": r"[万萬]|만 ?원|(?<!\d)10,?000(?!\d)",
    "thousands": r"thousand|millier|\b(?:k(?:eur|usd|gbp|chf)?|teur|tsd|tkr|tys)\b"
    r"|(?<!\d)1?,?000s?\b|千[円元]|천 ?원|тыс",
}
SCALES_IN_CELLS = {
    **{"k": 1e3, "[万萬만][円元원]?": 1e4, "(?:lakh|lac)s?": 1e5, "m|mn|mio|mln|million|млн": 1e6},
    **{"cr|crores?": 1e7, "[億亿억][円元원]?": 1e8, "[円元원]": 1.0},
}
ASKING_PRICE = r"\b(?:asking|list(?:ed|ing)?|offer|guide)\b"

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
    r"|non.?residential|mixed.use|gewerbe\w*|buro|laden|kantoor|winkel|oficina|loja|galpao|negozio)\b"
)
_HOME = r"(?:house|home|flat|apartment|dwelling|cottage|maison|appartement|haus|casa|row|family)s?"
HOME = rf"\b(?:{_HOME}|condo\w*|apartament\w+|townho\w+|villas?|piso|wohnung|detached|terraced)\b"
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
CANCELLED = r"cancel|rescind|rescis|annul|anulad|storno\b|stornier|voided|해제|취소|取消|解約|解约"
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
