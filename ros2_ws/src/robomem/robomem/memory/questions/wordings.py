"""Everyday wordings of each kind of query, as regular expressions over lower-case words."""

# A word in capitals stands for one of these. The named groups fill the query.
PARTS = {
    "THING": r"(?P<thing>.+?)",
    "ANY": r"(?P<thing>anything|something|any .+?|an? .+?)",
    "PLACE": r"(?P<place>.+?)",
    "IN": r"(?P<relation>inside of|inside|into|in|on top of|onto|on|underneath|under|beneath|below|to)",
    "WHO": r"(?P<mover>you|the robot|the arm|i|we|anyone|anybody|someone|somebody|a person|a human|people)"
    r"(?P<else> else| other than you| besides you| but you)?",
    "DO": r"(?P<action>moved?|touch(ed)?|handled?|shift(ed)?|put|placed?|drop(ped)?|stack(ed)?|set|leave|left"
    r"|hide|hid|hidden|cover(ed)?|mess(ed)? with|disturb(ed)?|pick(ed)?|lift(ed)?|grab(bed)?|press(ed)?"
    r"|take|took|taken|removed?)( up)?",
    "WHITHER": r"( up| down| around)?"
    r"(( back)? IN PLACE| (out of|off of|off|away from|from) (?P<source>.+?)|(?P<away> away| out))?",
    "DEED": r"DO( THING)??WHITHER",
    "DONE": r"(been |get |gotten )?DOWHITHER( by WHO)?",
    "IS": r"(is|are)",
    "WAS": r"(was|were)",
    "HAS": r"(has|have)",
    "DID": r"(did|have|has|had)",
    "GOT": r"(was|were|has|have|did|got)",
    "WHAT": r"(what|which)( all| colou?r (is|are)(?= the)| colou?r)?",
    "OFTEN": r"(how many times|how often)",
    "WHEN": r"(when|(at )?what time|how long ago|how long (is it |has it been )?since)( was the time)?",
    "LIES": r"( (sitting|lying|stacked|located|hiding|hidden|resting|left|there))?",
    "HAND": r"(your|the) (hand|gripper|claw)",
    "SURE": r"(why|how|what makes|how come)( do| did| can| are)? you( be)?( so)? "
    r"(think|believe|say|know|sure|certain)( that)?",
    "TASK": r"(task|job|instruction|command|order|request)",
    "KNOWN": r"( (do|can) you (see|know of|know about|know|have|remember)| you( can)? see| are there"
    r"| there are| are left| are visible| are you tracking)",
}

# Each key is a query's kind, then any value that the wordings imply. `past` is "at some time", if no time
# is said. Of the wordings that match, the first is taken whose things the memory knows.
WORDINGS = {
    "rules": """
        ((what|which|list|show|are|do|you|have|there|the|your|my|any|all|standing|me) )*rules?\
( (are|there|do|you|have|know|follow|i|given|set|did|give|in force|following))*
        what (DID )?i (tell|told|ask|asked) you to remember
        what belongs where""",
    "why": """
        SURE where THING IS
        SURE THING IS(LIES IN PLACE| there| gone| where it is)
        (what is|what|show me|show)( your| the)? (evidence|proof)( do you have| is there)?( that| for)? \
THING( (IS|being) IN PLACE)?
        (how sure |how confident )?are you( sure)?( that)? THING IS IN PLACE""",
    "why it": "SURE( so| this)?",
    "last_seen": """
        (WHEN|where)( DID)? you (see|saw|seen|spot) THING
        (WHEN|where) WAS THING (seen|visible|spotted)""",
    "activity": """
        what( all)?( DID)? you (do|did|done|been doing|been up to|get done|work on|accomplish)
        what were you doing
        summari[sz]e (your|the) (day|work)
        (what|which|how many|list)( WAS| IS)?( the| your| my)? TASKs?\
(( that)?( DID| were)? (you|i) (do|did|done|completed?|finish(ed)?|get|given|(give|gave|given) you))?
        (how many|which|what|did any) TASKs? (HAS )?(fail|failed|succeed|succeeded)
        what (was|is) the thing( that)? (you did|i (asked|told) you to do)
        what (DID )?i (ask|asked|tell|told) you to do""",
    "activity last": """
        (did|why did|how did|was|has) (the|your|my) TASK (succeed|work|fail|go|end|finish|successful|stop)
        what are you (doing|working on)""",
    "changes": """
        (what|which things|HAS anything|did anything|is anything|anything)( HAS| is)? \
(changed?|different|new|happened|happen)( on the table| here)?
        (any|what are the|were there any) changes
        (what|which)( THING)??( HAS)?( been| was| were| got)? moved""",
    "missing": """
        (what|which)( THING)??( IS| HAS)?( gone| went)? (missing|gone|disappeared|vanished|lost)
        (is |has |did )?anything( gone| go)? (missing|gone|disappear|disappeared|vanish|vanished)""",
    "history": """
        what( HAS)? happened (to|with) THING
        where HAS THING been
        where THING HAS been
        what( DID)? WHO (do|did|done) (with|to) THING
        (what is |show me |give me )?(the )?(full )?(history|story|timeline) (of|for) THING""",
    "contents held": """
        what (are you|you are|is the arm|is the robot) (holding|carrying|gripping)
        (what IS|is there anything|is anything|anything|do you have anything|what do you have) in HAND
        are you (holding|carrying) (anything|something)
        is HAND (empty|free)""",
    "is_at held": """
        are you (holding|carrying) THING
        is THING in HAND""",
    "how_often": """
        OFTEN( DID)? WHO DEED
        OFTEN GOT THING DONE
        (what|which)( THING)??( DID)? WHO DO (the )?most( often)?
        OFTEN GOT THING (been|go|gone|end up) IN PLACE""",
    "who_moved": """
        who( HAS| was it (that|who))? DEED
        (was it|DID) (you|me|i) or (me|you|i|someone else|somebody else)( who| that)? DEED
        DID you DEED or (did|was it) (i|me|(someone|somebody)( else)?)( do it)?
        was it (you|me) (who|that) DEED( or (me|you|(someone|somebody)( else)?))?
        (who|DID WHO) DO THING there
        DID i DEED
        how did THING (get|end up)( IN PLACE| there)""",
    "last_moved": """
        (WHEN|why|where)( DID)? WHO DEED( to| there)?
        (WHEN|why|where)( GOT)? THING( was)? DONE
        WHEN did THING (go|get|end up) IN PLACE
        why IS THING IN PLACE
        where WAS THING before WHO (moved|took|picked|put) (it|them)( up| there| IN PLACE)?
        where WAS THING (before|before that|previously|earlier|before it (was |got )?moved)
        where WAS THING before it (went|was put|got|ended up) IN PLACE
        where did THING come from""",
    "last_moved remove": "WHEN did THING (disappear|vanish|go missing)",
    "contents past": """
        WHAT( THING)?? (WAS|HAS been)LIES IN PLACE
        WAS( there)? ANY IN PLACE""",
    "contents past in": "WAS PLACE empty",
    "where": """
        where IS THING( located| at| hiding| hidden| sitting)?
        where THING (IS|went|ended up)
        where (can|could|would|do) i find THING
        where DID THING (go|gone|end up|ended up|get to|got to)
        how long HAS THING been (there|where it is)
        (what is the )?(location|position) of THING
        (have you seen|(can|do) you see) THING
        (what|which \\w+) IS THINGLIES (in|on|on top of|under|inside)
        (what|which \\w+) (IS (covering|hiding|holding)|covers|hides|holds|contains) THING
        IS THING (there|here|around|gone|missing|visible|hidden|covered)
        IS THING (in|on|under) .+ or (in |on |under )?(the|my) \\w+( \\w+)?""",
    "where past": """
        where WAS THING( located| at| sitting)?
        where THING WAS""",
    "where first": "where did THING (start|begin|start out|start off)",
    "count": """
        how many( THING)??( IS|KNOWN)?LIES IN PLACE
        (how many|(what is )?the number of) THINGKNOWN?""",
    "count past": "how many THING WASLIES IN PLACE",
    "count in": "how many THING does PLACE (have|hold|contain)( in it| on it)?",
    "contents in": """
        IS PLACE (empty|clear|free)
        what does PLACE (contain|hold|have in it|have on it)
        (what are )?(the )?contents of PLACE""",
    "contents under": """
        (what|is anything|is there anything|anything)( IS)? (hidden|covered)
        what IS PLACE (covering|hiding)""",
    "contents": """
        (WHAT|list)( THING)??( that)?( IS|KNOWN)?LIES IN PLACE""",
    "history move": """
        (what|which|how many)( (was|is|were) the)?( THING)??( that)?( DID)? WHO DOWHITHER
        (what|which)( THING)?? (GOT )?DONE""",
    "things": """
        (what|which|list)( THING)??KNOWN
        what is there
        list THING
        (what colou?r|how big|how tall|what size) IS THING
        what does THING look like
        IS there THING""",
    "is_at": """
        (IS there |IS |do you see )?ANYLIES IN PLACE
        (IS|if|whether) THING( IS)?LIES IN PLACE
        (how long|since when) HAS THING beenLIES IN PLACE""",
    "is_at past": "(WAS|HAS) THING( been)?LIES IN PLACE",
    "did": """
        (DID|if|whether) WHO DEED
        GOT THING DONE""",
}

CONTRACTIONS = {
    "wheres": "where is", "whats": "what is", "whos": "who has", "whered": "where did", "whatd": "what did",
    "whatve": "what have", "youve": "you have", "youre": "you are", "u": "you", "ya": "you", "r": "are",
}  # fmt: skip
GREETING = r"((hey|hi|hello|ok|okay|so|and|um|uh|hmm|wait|robot|robomem|please|quick question|sorry) )*"
ASKING = (
    r"((can|could|would|will) you (please )?)?(tell me|remind me|let me know)"
    r"|do you (happen to )?(know|remember|recall)|any idea|i (want|need|would like) to know"
    r"|id like to know|i wonder|i forgot|(can|could) you (remember|recall)"
)
IDLE = (
    r"right now|now|currently|at the moment|at present|still|exactly|actually|really|at all|so far|again|"
    r"please|in total|altogether|anywhere|for me|thanks|thank you|lately|recently|yet|already|anyway|roughly"
)
ORDERS = {
    "first": r"(at|in) the (very )?(start|beginning)|to (begin|start) with|at first|originally|initially"
    r"|(very )?first",
    "last": r"most recently|most recent|(very )?last|latest|previous|just now|just",
}
EVER = r"ever|at any (point|time)|at some point"
OPENERS = (
    r"(what|which|who|how|why)(?! about| not| dont| if)|(is|are)(?! it possible| you able)|isnt|arent"
    r"|was|were|(where|when|since when) (is|are|was|were|did|has|have|can|do)|did|does|has|have (you|i|any)"
    r"|do you(?! mind| think you)|can you see|list"
)
RELATIONS = {
    **dict.fromkeys(("in", "inside", "into"), "in"),
    **dict.fromkeys(("on", "onto"), "on"),
    **dict.fromkeys(("under", "underneath", "beneath", "below"), "under"),
}
# With no place, these say more than that a thing was moved, so its moves do not answer "whether".
NEED_A_PLACE = ("put", "plac", "drop", "stack", "set", "leave", "left")
ACTIONS = {"pick": ("pick", "lift", "grab"), "press": ("press",), "remove": ("take", "took", "remov")}
