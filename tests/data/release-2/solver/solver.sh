echo >> calls
while [ "$1" != --level ]; do shift; done
echo "Result for SMAC: SAT, $((1 + ($2 - 7) * ($2 - 7))), 0, $((9 - $2)), 0"
