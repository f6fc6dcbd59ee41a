"""The states of the US, with their FIPS codes and their places on a map of tiles."""

from typing import NamedTuple


class State(NamedTuple):
    name: str
    letters: str
    code: str
    row: int
    column: int


STATES = (
    State("Alabama", "AL", "01", 6, 6),
    State("Alaska", "AK", "02", 0, 0),
    State("Arizona", "AZ", "04", 5, 1),
    State("Arkansas", "AR", "05", 5, 4),
    State("California", "CA", "06", 4, 0),
    State("Colorado", "CO", "08", 4, 2),
    State("Connecticut", "CT", "09", 3, 9),
    State("Delaware", "DE", "10", 4, 9),
    State("District of Columbia", "DC", "11", 5, 8),
    State("Florida", "FL", "12", 7, 8),
    State("Georgia", "GA", "13", 6, 7),
    State("Hawaii", "HI", "15", 7, 0),
    State("Idaho", "ID", "16", 2, 1),
    State("Illinois", "IL", "17", 2, 5),
    State("Indiana", "IN", "18", 3, 5),
    State("Iowa", "IA", "19", 3, 4),
    State("Kansas", "KS", "20", 5, 3),
    State("Kentucky", "KY", "21", 4, 5),
    State("Louisiana", "LA", "22", 6, 4),
    State("Maine", "ME", "23", 0, 10),
    State("Maryland", "MD", "24", 4, 8),
    State("Massachusetts", "MA", "25", 2, 9),
    State("Michigan", "MI", "26", 2, 6),
    State("Minnesota", "MN", "27", 2, 4),
    State("Mississippi", "MS", "28", 6, 5),
    State("Missouri", "MO", "29", 4, 4),
    State("Montana", "MT", "30", 2, 2),
    State("Nebraska", "NE", "31", 4, 3),
    State("Nevada", "NV", "32", 3, 1),
    State("New Hampshire", "NH", "33", 1, 10),
    State("New Jersey", "NJ", "34", 3, 8),
    State("New Mexico", "NM", "35", 5, 2),
    State("New York", "NY", "36", 2, 8),
    State("North Carolina", "NC", "37", 5, 6),
    State("North Dakota", "ND", "38", 2, 3),
    State("Ohio", "OH", "39", 3, 6),
    State("Oklahoma", "OK", "40", 6, 3),
    State("Oregon", "OR", "41", 3, 0),
    State("Pennsylvania", "PA", "42", 3, 7),
    State("Rhode Island", "RI", "44", 3, 10),
    State("South Carolina", "SC", "45", 5, 7),
    State("South Dakota", "SD", "46", 3, 3),
    State("Tennessee", "TN", "47", 5, 5),
    State("Texas", "TX", "48", 7, 3),
    State("Utah", "UT", "49", 4, 1),
    State("Vermont", "VT", "50", 1, 9),
    State("Virginia", "VA", "51", 4, 7),
    State("Washington", "WA", "53", 2, 0),
    State("West Virginia", "WV", "54", 4, 6),
    State("Wisconsin", "WI", "55", 1, 5),
    State("Wyoming", "WY", "56", 3, 2),
    State("Puerto Rico", "PR", "72", 7, 10),
)
