"""Tell English from other languages. An English model guesses at any other, and a vault in one needs its own embedder.

A text gets points for being English and for being foreign. Names, code and addresses give none.
"""

import unicodedata
from collections import Counter
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from loom.core.patterns import compiled_on_use
from loom.index.spelling import as_read, without_accents
from loom.index.terms import DEFAULT, FUNCTION_WORDS, UNSPACED, VOWEL_SIGNS

if TYPE_CHECKING:
    from loom.ondevice.jobs import Job

ENGLISH = FUNCTION_WORDS[DEFAULT]
# Beside those of the languages that the index stems. Close languages share a line.
_MORE_FUNCTION_WORDS = {
    "german": "alle beim bitte einige heute man morgen muss noch nur ob schon soll unser unsere vor wieso wieviel "
    "wofür woher wohin womit",
    "french": "aujourd avez c chez faire faut ici n notre peut plus suis très votre y",
    "spanish": "cuánta cuántas debo era están hoy le más muy puedo qué si sin sobre tengo tiene",
    "italian": "c ci costa devo era l le mie miei molto oggi più posso quali quanti questa sul",
    "portuguese": "há hoje isso muito nos pelo posso quais quantos também tem tenho você",
    "dutch": "geen had hebben hoeveel kan moet nog onze wel welk wij zij",
    "swedish": "alla efter eller hade inga mina ska vart vilket",
    "danish": "af at av blev ble de den der det du en er et for fra har hva hvad hvem hvilke hvilken hvor hvordan "
    "hvorfor hvornår i ikke jeg kan med min mine mit mitt når og på skal som til var vi å",
    "finnish": "ei että ja joka kanssa kuin kuinka kuka kun mihin miksi mikä milloin minun minä missä mistä miten mitä "
    "mutta myös olen oli on onko ovat paljonko se tai tämä",
    "estonian": "ei et ja kas kes kui kuidas kus ma mida miks millal minu mis oli on see või",
    "polish": "ale by być był była było co czy dla dlaczego do gdzie i ile jak jaka jaki jakie jest kiedy kto która "
    "który ma mam moja moje mój na nie o od oraz po przez się są tak to w z za że",
    "czech": "a ako ale aký by byl byla co do jak jaká jaké jaký je jsem jsou k kde kdo kdy kedy kolik koľko kto který "
    "mám moje můj na nebo není o od po pro proč s sa se som sú to v z za čo že",
    "croatian": "ali bio da gde gdje i ili iz je kad kada kaj kako kdaj kje ko koja koji koliko li moj moja na ne nije "
    "od sam se su tko u za zakaj zašto šta što",
    "hungarian": "a az csak egy ez hogy hogyan hol hány is kell ki meg melyik mennyi mennyibe mi mikor mit miért nem "
    "vagy van volt és",
    "romanian": "a al am care ce cine cu cum când cât câte de din e este fost la mea meu nu o pe pentru sunt să un "
    "unde în și şi",
    "turkish": "ama ben benim bir bu da de değil en gibi hangi ile için kadar kaç kim kimdir mi mu mü nasıl ne neden "
    "nedir nerede var ve veya yok zaman çok",
    "indonesian": "ada adalah akan apa apakah atau bagaimana berapa bila dan dari dengan di ini itu kapan ke mana "
    "mengapa pada saya siapa tidak untuk yang",
    "vietnamese": "ai bao cho các có của gì khi không là một nhiêu nào những sao trong tôi và với đâu được ở",
    "catalan": "amb com de del el els i la les meu meva on per quan quant que qui quin quina què un una és",
    "lithuanian": "ar ir kad kada kaip kas kiek kodėl koks kur mano mans nav su un vai yra",
    "tagalog": "ako aking ang ano ay bakit hindi kailan ko magkano mga na nasaan ng paano sa saan sino",
    "swahili": "gani iko katika kwa lini na nani ngapi ni nini wa wapi ya yangu za",
}
# Each is a function word somewhere, and by itself more likely to be English, short for something, or part of a name.
_IN_DOUBT = (
    "ai al ale ama au ben bin bio ci co com come comment con cum da dan de del den der des di die door dos du el em "
    "en era es est et ex ha han hat hay hindi ho hoe id io ko la las le lo los ma man meg men met mi min mine "
    "mit mitt mon mu na nav ne no nos nu om op os pa pe per plus po pour pro sa sam se see si sin son su sue te till "
    "um un van var vi volt von war yang za"
)
IN_DOUBT = frozenset(_IN_DOUBT.split())
LOOKED_AT, MOST_SPELT_OUT = 1000, 24  # characters and words
SURE, LIKELY, FAIR = 1.0, 0.75, 0.375  # the points for a word
CLEAR_LEAD = 3  # points, beyond which no vocabulary is asked
SHORT_PIECE = 3  # letters. A model spells out rare English words too, but in longer pieces
PLAIN_PROSE = 15  # so many words of English sentences have function words among them

NO_PROSE = compiled_on_use(
    r"(?s)```.*?(?:```|$)|`[^`\n]*`|\$\$.*?\$\$|\$[^$\s][^$\n]*\$(?!\d)|</?[a-zA-Z][^<>\n]*>|\]\([^()\s]*\)"
    r"|(?<![!-~])[!-~]*?(?:://|\w[.@_\\]\w|=)[!-~]*"
)
_LETTER = rf"(?:[^\W\d_{UNSPACED}]|[{VOWEL_SIGNS}])"
WORD = compiled_on_use(rf"(?m)([{UNSPACED}]+)|(^|[.?!:] )?[^\w.?!:\n]*+(?<![\da-zA-Z])({_LETTER}++)(?!\d)")
NOT_LATIN = compiled_on_use(r"[^\W\0-\u036f\u1e00-\u1eff]")
ENGLISH_SPELLING = compiled_on_use(r"ough|ph|th|wh|(?:tion|ing|ic|al|ine|ase|ium|ous|ity|ly|ed)s?$")
SENTENCE = compiled_on_use(r"[^\W\d] [^\W\d]++(?: [^\W\d]| ?\?)")  # three words in a row, or two that ask
SENTENCE_END = compiled_on_use(r"(?<!\S)(?:[^\W\d_A-Z]++,? ){4,}[^\W\d_A-Z]++[.,?!]")


class _Tally(NamedTuple):
    english: float
    foreign: float
    undecided: dict[str, float]  # words that only a vocabulary can place, each with its points if it is foreign
    likeliest: set[str]  # of the other languages, by their function words


def knows(model: "Job", text: str) -> bool:
    """Tell whether a model may be given a text. One with no sign of any language, such as a table or code, passes."""
    if model.is_multilingual:
        return True
    prose = _prose_in(text)
    english, foreign, undecided, _ = _tally(prose)
    if abs(english - foreign) < CLEAR_LEAD:
        is_a_sentence = bool(SENTENCE.search(prose))  # a list of odd words is no language
        for word, points in islice(undecided.items(), MOST_SPELT_OUT):
            if (pieces := model.pieces_of(word)) == 1:
                english += FAIR
            elif is_a_sentence and len(word) <= SHORT_PIECE * pieces and not ENGLISH_SPELLING.search(word):
                foreign += points if pieces > 2 else min(points, FAIR)
    return foreign < LIKELY or foreign <= english


def is_plainly_foreign(text: str) -> bool:
    """Tell with no model whether a passage is written in another language than English. In doubt it is not."""
    prose = _prose_in(text)
    english, foreign, *_ = _tally(prose)
    if foreign >= 2 * max(SURE, english):
        return True
    return english < SURE and len(" ".join(SENTENCE_END.findall(prose)).split()) >= PLAIN_PROSE


def languages_of(text: str) -> set[str]:
    """Name the languages that a text may be in, or outside Latin letters its script. Empty if nothing tells."""
    tally = _tally(prose := _prose_in(text))
    if tally.english >= tally.foreign:
        return {DEFAULT} if tally.english else set()
    scripts = Counter(unicodedata.name(letter, "").partition(" ")[0] for letter in NOT_LATIN.findall(prose))
    if scripts.total() >= tally.foreign:
        return {"japanese" if scripts["HIRAGANA"] else scripts.most_common(1)[0][0].lower()}
    return tally.likeliest


def _prose_in(text: str) -> str:
    prose = NO_PROSE.sub(" ", text[:LOOKED_AT])
    return prose.lower() if prose.isupper() and len(prose.split()) > 2 else prose


def _tally(prose: str) -> _Tally:
    foreign = 0.0
    words: dict[str, float] = {}
    for unspaced, start, word in (found.groups() for found in WORD.finditer(prose)):
        if unspaced:
            foreign += max(LIKELY, len(unspaced) / 3)
        elif not word[0].isupper():
            words[as_read(word)] = LIKELY
        elif start is not None and not word[1:2].isupper():  # it opens a sentence, but may still be a name
            words.setdefault(as_read(word), FAIR)
    others, in_others = _foreign_function_words()
    english = sum(FAIR if word in in_others or len(word) == 1 else SURE for word in ENGLISH.intersection(words))
    telling = in_others.intersection(words)
    by_language = {language: _points(telling & own) for language, own in others.items()}
    foreign += (most := max(by_language.values()))
    undecided = {}
    for word, points in words.items():
        if len(word) > 1 and word not in in_others and word not in ENGLISH:
            if not word.isascii():
                foreign += max(points, LIKELY) if NOT_LATIN.match(word) else points
            elif len(word) > 2:
                undecided[word] = points
    return _Tally(english, foreign, undecided, {name for name, points in by_language.items() if points == most > 0})


def _points(words: frozenset[str]) -> float:
    """Count one language's function words. Those in doubt count in full only beside one that is not, or in threes."""
    whole = {word for word in words if len(word) > 1 or not word.isascii()}
    if whole - IN_DOUBT - ENGLISH or len(whole - ENGLISH) > 2:
        return SURE * len(words)
    return FAIR * len(whole) if whole - ENGLISH else 0


@cache
def _foreign_function_words() -> tuple[dict[str, frozenset[str]], frozenset[str]]:
    """Give those of each language, also as they are typed with no accents, and all of them together."""
    others = {}
    for language in {*FUNCTION_WORDS, *_MORE_FUNCTION_WORDS} - {DEFAULT}:
        words = as_read(" ".join([*FUNCTION_WORDS.get(language, ()), _MORE_FUNCTION_WORDS.get(language, "")])).split()
        others[language] = frozenset([*words, *(without_accents(word) for word in words if len(word) > 3)])
    return others, frozenset().union(*others.values())
