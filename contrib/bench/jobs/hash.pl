# Fills a hash with small arrays, then deletes every other one.
my %hash;
for my $i (1 .. 400000) {
    $hash{"key$i"} = [$i, "v$i"];
}

my $length = 0;
for my $key (keys %hash) {
    $length += length $hash{$key}[1];
    delete $hash{$key} if $hash{$key}[0] % 2;
}
print "$length\n";
