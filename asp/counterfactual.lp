%=== The generic counterfactual program ===================================================
% Each stable model is one admissible change to a record: the features' new values, and which
% of the changes are actions. The compiler appends the policy, the model and the row. Together
% they say when a comparison is true, when a rule is broken, and what to minimise.
%
% Given by the policy
%   feature(Feature)
%   movable(Feature)               it has a grid of values, cut into cells
%   computed(Feature)              it has no grid: a formula, or a derived number with no bounds
%   first_cell(Feature, Cell)      a cell is named after its lowest value
%   next_cell(Feature, Cell, Next)
%   place(Feature, Place)          a binary place of its index on a large grid: 1, 2, 4, ...
%   starts(Feature, Cell, Index)   the first index of a cell on such a grid
%   last(Feature, Index)           the last index of such a grid
%   input(Formula, Feature)        the formula reads the feature
%   settable(Feature)              some `set` rule assigns to it
%   forbids(Limit, Feature, Move)  Move is up, down, far_up, far_down, fill or act
%   test(Comparison, Feature)      compares the feature's new value with constants
%   old_test(Comparison, Feature)  likewise, for its original value
%   arithmetic(Comparison)         any other comparison
%   waivable(Rule)                 only when we ask what stands in the way
%   founded(Rule, Feature)         the rule sets it, on the strength of justified features
%   broken(Rule), avoided(Rule)
#defined feature/1.  #defined movable/1.  #defined computed/1.  #defined first_cell/2.
#defined next_cell/3.  #defined place/2.  #defined starts/3.  #defined last/2.
#defined input/2.  #defined settable/1.  #defined forbids/3.  #defined test/2.
#defined old_test/2.  #defined arithmetic/1.  #defined waivable/1.  #defined founded/2.
#defined avoided/1.

%--- The row ------------------------------------------------------------------------------
% These are left open, so that one grounding serves every row. A row then pins them down.
{ was_missing(Feature) } :- feature(Feature).
{ was_true(Comparison) } :- test(Comparison, _).
{ was_true(Comparison) } :- old_test(Comparison, _).

% How far is too far, and what arithmetic comes to, depend on the original's exact values.
{ moves(Feature, far_up) } :- forbids(_, Feature, far_up).
{ moves(Feature, far_down) } :- forbids(_, Feature, far_down).
{ true(Comparison); false(Comparison) } 1 :- arithmetic(Comparison).

%--- Generate -----------------------------------------------------------------------------
{ changed(Feature) } :- movable(Feature).
{ changed(Feature) } :- computed(Feature).

% The direction matters even within a cell, whose values may lie either side of the original.
1 { raised(Feature); lowered(Feature) } 1 :- changed(Feature), movable(Feature).

% Cells are ordered, so that a threshold is a single atom.
at_least(Feature, Cell) :- first_cell(Feature, Cell).
{ at_least(Feature, Next) } :- next_cell(Feature, _, Next).
:- next_cell(Feature, Cell, Next), at_least(Feature, Next), not at_least(Feature, Cell).

% Where arithmetic needs the exact value on a large grid, digits spell its index.
{ digit(Feature, Place) } :- place(Feature, Place).
:- last(Feature, Last), #sum { Place : digit(Feature, Place) } > Last.
:- starts(Feature, Cell, Index), at_least(Feature, Cell),
   #sum { Place : digit(Feature, Place) } < Index.
:- starts(Feature, Cell, Index), not at_least(Feature, Cell),
   #sum { Place : digit(Feature, Place) } >= Index.

% A change is an action unless a rule could account for it, and then it may be either.
action(Feature) :- changed(Feature), movable(Feature), not settable(Feature).
{ action(Feature) } :- changed(Feature), movable(Feature), settable(Feature).

%--- Define -------------------------------------------------------------------------------
consequence(Feature) :- changed(Feature), not action(Feature).
missing(Feature) :- was_missing(Feature), not changed(Feature).

% An original may lie off the grid, so the row decides a test until the feature changes.
% A comparison with a missing value is neither true nor false.
true(Comparison) :- test(Comparison, Feature), was_true(Comparison), not changed(Feature).
false(Comparison) :- test(Comparison, Feature), not true(Comparison), not missing(Feature).
true(Comparison) :- old_test(Comparison, _), was_true(Comparison).
false(Comparison) :- old_test(Comparison, Feature), not was_true(Comparison),
                     not was_missing(Feature).

% Filling in a missing value has no direction.
moves(Feature, up) :- raised(Feature), not was_missing(Feature).
moves(Feature, down) :- lowered(Feature).
moves(Feature, fill) :- changed(Feature), was_missing(Feature).
moves(Feature, act) :- action(Feature).

% Carrying the limit's name lets us tell the user which one is in the way.
broken(Limit) :- forbids(Limit, Feature, Move), moves(Feature, Move).

% `founded` depends on `justified` in turn. Stable models have no self-supporting loop, so `set`
% rules may form a cycle, but the cycle cannot start itself.
justified(Feature) :- action(Feature).
justified(Feature) :- feature(Feature), not changed(Feature).
justified(Feature) :- founded(_, Feature).
justified(Formula) :- input(Formula, _), justified(Feature) : input(Formula, Feature).

%--- Test ---------------------------------------------------------------------------------
:- changed(Feature), not justified(Feature).
:- broken(Rule), not waivable(Rule).

%--- Optimise -----------------------------------------------------------------------------
% Distances start from the row's own values, so the objectives come with the row.
% With --heuristic=Domain, settle first what changes, and try to leave each feature alone.
#heuristic changed(Feature) : movable(Feature). [1, false]

%--- Show ---------------------------------------------------------------------------------
#show action/1.
#show consequence/1.
