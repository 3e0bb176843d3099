% The same tree as classifier.yaml, as an answer-set program.
label(yes) :- value(outlook, overcast).
label(yes) :- value(outlook, sunny), value(humidity, normal).
label(yes) :- value(outlook, rain), value(wind, weak).
label(no)  :- not label(yes).
