"""The words by which files name their columns and units.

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
        *("tipo_de_inmueble", "tipo_inmueble", "tipo_de_vivienda", "objekttyp", "bostadstyp"),
        *("boligtype", "建物型態", "房屋类型", "種類"),
    ),
    "area": (
        *("floor_area", "living_area", "total_floor_area", "surface_reelle_bati"),
        *("surface_habitable", "wohnflache", "area", "surface", "total_livable_area"),
        *("sqft_living", "living_sqft", "square_feet", "gross_square_feet", "sqft", "sqm"),
        *("gross_living_area", "gross_building_area", "gla", "gba"),
    ),
    "lot": (
        *("lot_area", "lot_size", "lot_sqft", "sqft_lot", "lot_acres", "land_area", "land_size"),
        *("land_square_feet", "land_sqft", "plot_area", "plot_size", "site_area", "parcel_area"),
        *("surface_terrain", "grundstucksflache", "perceeloppervlakte", "tomtarea", "acreage"),
        *("acres", "土地移轉總面積平方公尺", "lot"),
    ),
    "sale_id": (
        *("sale_id", "id_mutation", "transaction_id", "deed_id", "transaction_unique_identifier"),
        *(
            f"{paper}_{number}"
            for paper in ("deed", "doc", "document", "sale_document", "instrument", "recording")
            for number in ("no", "num", "nbr", "number", "id", "ref")
        ),
        *("book_page", "dealing_number", "legal_reference", "unique_id", "id"),
    ),
}
MONTH_COLUMNS = ("month", "sale_month", "month_sold", "mo_sold", "mois", "monat")
QUARTER_COLUMNS = ("quarter", "sale_quarter", "qtr", "trimestre", "quartal", "kwartaal")
DAY_COLUMNS = ("day", "sale_day", "day_sold", "jour", "tag", "계약일")
PARCEL_COLUMNS = (
    *("pin", "apn", "parcel", "parcel_id", "parcel_number", "parcel_no", "parid", "folio", "uprn"),
    *("property_id", "ssl", "bbl"),
)
UNIT_COLUMNS = (
    *("unit", "unit_number", "unit_num", "unit_no", "unit_id", "apartment_number", "apartment_no"),
    *("apt", "apt_number", "apt_no", "flat_number", "flat_no", "saon", "wohnungsnummer"),
)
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
LOT_UNITS = {"ha|hectares?": 1e4, "ac|acres?|acreage": 4046.8564224}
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
#: What a geocoder or a register of deals writes in a column called type.
OTHER_TYPES = (
    r"^(?:street address|(?:sub)?premise|route|housenumber|street|establishment.*|postal code"
    r"|.*political|(?:sub)?locality|municipality|administrative|(?:point|street)address"
    r"|point|feature|sale|sold|resale|vente)$"
)
CANCELLED = r"cancel|rescind|rescis|annul|anulad|storno\b|stornier|voided|해제|취소|取消|解約|解约"
