"""The names of months and weekdays, in lower case and without accents."""

import unicodedata
from functools import cache

# Polish and Russian have the form that follows a day's number.
_MONTHS = {
    "English": "january february march april may june july august september october november december",
    "German": "januar februar marz april mai juni juli august september oktober november dezember",
    "French": "janvier fevrier mars avril mai juin juillet aout septembre octobre novembre decembre",
    "Spanish": "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "Italian": "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "Portuguese": "janeiro fevereiro marco abril maio junho julho agosto setembro outubro novembro dezembro",
    "Dutch": "januari februari maart april mei juni juli augustus september oktober november december",
    "Swedish": "januari februari mars april maj juni juli augusti september oktober november december",
    "Danish": "januar februar marts april maj juni juli august september oktober november december",
    "Norwegian": "januar februar mars april mai juni juli august september oktober november desember",
    "Polish": "stycznia lutego marca kwietnia maja czerwca lipca sierpnia wrzesnia pazdziernika listopada grudnia",
    "Turkish": "ocak subat mart nisan mayis haziran temmuz agustos eylul ekim kasim aralik",
    "Russian": "января февраля марта апреля мая июня июля августа сентября октября ноября декабря",
}
_OTHER_SPELLINGS = {"janner": 1, "mrz": 3, "maerz": 3, "mrt": 3, "маи": 5, "setiembre": 9}
_WEEKDAYS = """
    monday tuesday wednesday thursday friday saturday sunday montag dienstag mittwoch donnerstag freitag samstag sonntag
    lundi mardi mercredi jeudi vendredi samedi dimanche lunes martes miercoles jueves viernes sabado domingo
    lunedi martedi mercoledi giovedi venerdi sabato domenica maandag dinsdag woensdag donderdag vrijdag zaterdag zondag
    segunda-feira terca-feira quarta-feira quinta-feira sexta-feira
"""


def unaccented(text: str) -> str:
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFD", text.lower().replace("\u0131", "i"))
    return unicodedata.normalize("NFC", "".join(letter for letter in letters if not unicodedata.combining(letter)))


@cache
def month_named(word: str) -> int | None:
    """The month, if the word is three letters or more from the start of one month's names and no other's."""
    names = [(name, number) for year in _MONTHS.values() for number, name in enumerate(year.split(), 1)]
    months = {number for name, number in [*names, *_OTHER_SPELLINGS.items()] if name.startswith(word)}
    return months.pop() if len(word) >= 3 and len(months) == 1 else None


def is_weekday(word: str) -> bool:
    return len(word) >= 2 and any(name.startswith(word) for name in _WEEKDAYS.split())
