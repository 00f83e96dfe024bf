"""Give a unit one spelling, so that "kilos" is kg."""

from loom.vault.amounts import currency_of

_MEASURES = (
    "kg kilo kilos kilogram kilograms, g gram grams gramm, mg milligram milligrams, µg μg ug mcg microgram micrograms, "
    "lb lbs, oz ounce ounces, km kilometer kilometers kilometre kilometres, m meter meters metre metres, "
    "cm centimeter centimeters centimetre centimetres, mm millimeter millimeters millimetre millimetres, "
    "mi mile miles, ft foot feet, l liter liters litre litres, ml milliliter milliliters millilitre millilitres, "
    "% percent prozent, °c ℃, °f ℉, s sec secs second seconds sekunden, min mins minute minutes minuten, "
    "h hr hrs hour hours stunde stunden, day days tag tage tagen, week weeks woche wochen, "
    "month months monat monate monaten, year years yr yrs jahr jahre jahren, mb, gb, tb, kw, kwh, iu, "
    "tsp teaspoon teaspoons, tbsp tablespoon tablespoons, cup cups"
)
MEASURES = {word: words[0] for words in map(str.split, _MEASURES.split(",")) for word in words}


def unit_of(written: str) -> str:
    """Name the currency or the measure, or nothing if the word is neither."""
    return currency_of(written) or MEASURES.get(written.lower(), "")
