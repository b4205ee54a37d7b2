import django.core.validators
import django.db.models.deletion
import django.db.models.expressions
import django.db.models.functions.text
import django.utils.timezone
import labeling.models.annotators
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Campaign',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('slug', models.SlugField(unique=True)),
                ('title', models.CharField(max_length=200)),
                ('state', models.CharField(choices=[('running', 'Running'), ('paused', 'Paused'), ('closed', 'Closed')], default='running', max_length=10)),
                ('varieties', models.JSONField()),
                ('common', models.CharField(max_length=40)),
                ('names', models.JSONField(blank=True, default=dict, help_text='What annotators read for each variety.')),
                ('countries', models.JSONField(blank=True, default=dict, help_text='ISO country codes for each variety.')),
                ('language_tag', models.CharField(blank=True, help_text='Of the texts, such as pt.', max_length=35)),
                ('instructions', models.TextField(blank=True)),
                ('consent', models.TextField(blank=True, help_text='What annotators agree to before they start.')),
                ('asks_background', models.CharField(choices=[('guests', 'Those who come by a link or a crowd channel'), ('everyone', 'Everyone'), ('nobody', 'Nobody')], default='guests', help_text='Who is asked for country and native variety.', max_length=10)),
                ('screening', models.BooleanField(default=False, help_text='Annotators must pass the screening test.')),
                ('pass_percent', models.PositiveSmallIntegerField(default=80, validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(100)])),
                ('control_percent', models.PositiveSmallIntegerField(default=0, validators=[django.core.validators.MaxValueValidator(50)])),
                ('pause_misses', models.PositiveSmallIntegerField(default=5, validators=[django.core.validators.MinValueValidator(1)])),
                ('pause_miss_percent', models.PositiveSmallIntegerField(default=50, validators=[django.core.validators.MaxValueValidator(100)])),
                ('pause_seconds', models.FloatField(default=0, validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(600)])),
                ('policy', models.CharField(default='paper', max_length=20)),
                ('policy_options', models.JSONField(blank=True, default=dict)),
                ('lease_minutes', models.PositiveIntegerField(default=15, validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(43200)])),
                ('cents_per_vote', models.PositiveIntegerField(default=0, help_text='For work paid outside a channel.')),
                ('currency', models.CharField(default='USD', max_length=3)),
                ('licence', models.CharField(blank=True, max_length=200)),
                ('simulated', models.BooleanField(default=False, help_text='Texts are model-written and votes simulated.')),
                ('imported_through', models.BigIntegerField(default=0, editable=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, editable=False)),
            ],
            options={
                'ordering': ['slug'],
            },
        ),
        migrations.CreateModel(
            name='SplitAssignment',
            fields=[
                ('digest', models.CharField(max_length=24, primary_key=True, serialize=False)),
                ('split', models.CharField(max_length=5)),
            ],
        ),
        migrations.CreateModel(
            name='Batch',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=255)),
                ('whole', models.BooleanField(default=False)),
                ('touched_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('campaign', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='batches', to='labeling.campaign')),
            ],
        ),
        migrations.CreateModel(
            name='Annotator',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('channel', models.CharField(blank=True, help_text='The crowd channel that issued the name.', max_length=20)),
                ('name', models.CharField(help_text='Never leaves in a release.', max_length=150)),
                ('pseudonym', models.CharField(default=labeling.models.annotators.new_pseudonym, max_length=20)),
                ('state', models.CharField(choices=[('active', 'Active'), ('paused', 'Paused'), ('screened-out', 'Screened Out'), ('declined', 'Declined consent')], default='active', max_length=15)),
                ('pause_reason', models.CharField(blank=True, choices=[('controls', 'Missed too many control items'), ('speed', 'Answered implausibly fast')], max_length=10)),
                ('reviewed_through', models.BigIntegerField(default=0, help_text='Votes up to this id no longer lead to a pause.')),
                ('excluded', models.BooleanField(default=False, help_text='As the latest exclusion says.')),
                ('country', models.CharField(blank=True, max_length=2)),
                ('native_variety', models.CharField(blank=True, max_length=40)),
                ('consented_at', models.DateTimeField(blank=True, null=True)),
                ('screened_at', models.DateTimeField(blank=True, help_text='When they passed the screening test.', null=True)),
                ('quota', models.PositiveIntegerField(blank=True, help_text='The most answers to ask for.', null=True)),
                ('exit_path', models.CharField(blank=True, help_text='Where to go when the work ends.', max_length=200)),
                ('cursor', models.IntegerField(default=0)),
                ('round_two_cursor', models.DateTimeField(blank=True, null=True)),
                ('items_to_control', models.PositiveSmallIntegerField(blank=True, help_text='Before the next one.', null=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('user', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='annotators', to=settings.AUTH_USER_MODEL)),
                ('campaign', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='annotators', to='labeling.campaign')),
            ],
        ),
        migrations.CreateModel(
            name='EstimatesVersion',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveIntegerField()),
                ('parameters', models.JSONField(help_text='The fields of `labeling.policies.estimates.Estimates`.')),
                ('votes', models.PositiveIntegerField(help_text='How many it was fitted to.')),
                ('last_vote', models.BigIntegerField(help_text='The id of the last of those.')),
                ('applied', models.BooleanField(default=False, help_text='The refit got through all the items.')),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('campaign', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='estimates', to='labeling.campaign')),
            ],
        ),
        migrations.CreateModel(
            name='Example',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('screening', models.BooleanField(default=False, help_text='A question of the screening test.')),
                ('text', models.TextField()),
                ('label', models.CharField(max_length=40)),
                ('explanation', models.TextField(blank=True)),
                ('campaign', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='examples', to='labeling.campaign')),
            ],
            options={
                'ordering': ['pk'],
            },
        ),
        migrations.CreateModel(
            name='Exclusion',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('excluded', models.BooleanField()),
                ('reason', models.TextField(blank=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('annotator', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='exclusions', to='labeling.annotator')),
                ('by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Item',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.CharField(help_text="The item's id in files.", max_length=200)),
                ('text', models.TextField(editable=False)),
                ('source', models.CharField(blank=True, max_length=40)),
                ('answer', models.CharField(blank=True, help_text='Makes it a control item.', max_length=40)),
                ('metadata', models.JSONField(blank=True, default=dict)),
                ('position', models.IntegerField(help_text='Random, since file order gives the source away.')),
                ('reserved_places', models.PositiveSmallIntegerField(default=0, help_text='Held by a crowd channel.')),
                ('least_votes', models.PositiveSmallIntegerField(db_default=0, default=0, help_text='As its last send-back says.')),
                ('state', models.CharField(choices=[('open', 'open'), ('gold', 'gold'), ('unresolved', 'unresolved')], default='open', max_length=10)),
                ('reason', models.CharField(default='too-few', max_length=20)),
                ('label', models.CharField(blank=True, max_length=40)),
                ('round', models.PositiveSmallIntegerField(default=1)),
                ('wanted_votes', models.PositiveSmallIntegerField(default=3)),
                ('counted_votes', models.PositiveSmallIntegerField(default=0)),
                ('last_counted_vote', models.BigIntegerField(default=0)),
                ('open_places', models.PositiveSmallIntegerField(default=3)),
                ('wanted_native', models.CharField(blank=True, help_text='Open places go only to speakers of this variety.', max_length=40)),
                ('escalated_at', models.DateTimeField(help_text='When it last gained a place in round two.', null=True)),
                ('batch', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='items', to='labeling.batch')),
                ('campaign', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='labeling.campaign')),
                ('estimates', models.ForeignKey(db_constraint=False, db_index=False, help_text='Those by which the adaptive policy last weighed its votes.', null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='labeling.estimatesversion')),
            ],
        ),
        migrations.CreateModel(
            name='Doubt',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('votes', 'Votes'), ('classifier', 'Classifier')], max_length=10)),
                ('label', models.CharField(help_text='The gold label in doubt.', max_length=40)),
                ('last_counted_vote', models.BigIntegerField()),
                ('probability', models.FloatField(help_text='Of the gold label.')),
                ('rival', models.CharField(help_text='The likeliest of the other labels.', max_length=40)),
                ('campaign', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='doubts', to='labeling.campaign')),
                ('item', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='doubts', to='labeling.item')),
            ],
        ),
        migrations.CreateModel(
            name='Lease',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('state', models.CharField(choices=[('held', 'Held'), ('voted', 'Voted'), ('expired', 'Expired'), ('skipped', 'Skipped')], default='held', max_length=10)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('expires_at', models.DateTimeField()),
                ('annotator', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='leases', to='labeling.annotator')),
                ('item', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='leases', to='labeling.item')),
            ],
        ),
        migrations.CreateModel(
            name='Payment',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('channel', models.CharField(max_length=20)),
                ('reference', models.CharField(help_text="The channel's id for the work that was paid.", max_length=100)),
                ('reward_cents', models.PositiveIntegerField()),
                ('fee_cents', models.PositiveIntegerField()),
                ('currency', models.CharField(max_length=3)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('annotator', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='payments', to='labeling.annotator')),
                ('campaign', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='payments', to='labeling.campaign')),
            ],
        ),
        migrations.CreateModel(
            name='Release',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.SlugField(unique=True)),
                ('checksum', models.CharField(help_text='SHA-256 of the entries file.', max_length=64)),
                ('manifest', models.JSONField(help_text='Languages, counts and provenance at the time of sealing.')),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('campaigns', models.ManyToManyField(blank=True, related_name='releases', to='labeling.campaign')),
            ],
            options={
                'ordering': ['-pk'],
            },
        ),
        migrations.CreateModel(
            name='Report',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('broken', 'Broken'), ('other-language', 'Other Language')], max_length=20)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('annotator', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='reports', to='labeling.annotator')),
                ('item', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='reports', to='labeling.item')),
            ],
        ),
        migrations.CreateModel(
            name='Ruling',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('action', models.CharField(choices=[('label', 'Label'), ('discard', 'Discard'), ('dismiss', 'Dismiss'), ('undo', 'Undo')], max_length=10)),
                ('label', models.CharField(blank=True, max_length=40)),
                ('reason', models.TextField(blank=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('item', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='rulings', to='labeling.item')),
            ],
        ),
        migrations.AddField(
            model_name='item',
            name='ruling',
            field=models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='labeling.ruling'),
        ),
        migrations.CreateModel(
            name='Decision',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('state', models.CharField(max_length=10)),
                ('reason', models.CharField(max_length=20)),
                ('label', models.CharField(blank=True, max_length=40)),
                ('round', models.PositiveSmallIntegerField()),
                ('votes', models.JSONField(help_text='The ids of the votes that it used, in order.')),
                ('posterior', models.JSONField(help_text="Each label's probability.", null=True)),
                ('threshold', models.FloatField(null=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('estimates', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='labeling.estimatesversion')),
                ('item', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='decisions', to='labeling.item')),
                ('ruling', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='labeling.ruling')),
            ],
        ),
        migrations.CreateModel(
            name='ScreeningTry',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveSmallIntegerField()),
                ('answers', models.JSONField(help_text="The label given, for each question's id.")),
                ('right', models.PositiveSmallIntegerField()),
                ('passed', models.BooleanField()),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('annotator', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='screening_tries', to='labeling.annotator')),
            ],
            options={
                'ordering': ['number'],
            },
        ),
        migrations.CreateModel(
            name='SendBack',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('least_votes', models.PositiveSmallIntegerField(help_text='How many it must have in all to settle again.')),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('item', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='send_backs', to='labeling.item')),
            ],
        ),
        migrations.CreateModel(
            name='Vote',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('label', models.CharField(max_length=40)),
                ('seconds', models.FloatField(help_text='Time spent on the item.', null=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('annotator', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='votes', to='labeling.annotator')),
                ('item', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='votes', to='labeling.item')),
                ('lease', models.OneToOneField(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='vote', to='labeling.lease')),
            ],
        ),
        migrations.CreateModel(
            name='Marker',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('text', models.TextField()),
                ('start', models.PositiveIntegerField(null=True)),
                ('end', models.PositiveIntegerField(null=True)),
                ('entity', models.BooleanField(default=False, help_text='A named entity, not a feature of the language.')),
                ('vote', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='markers', to='labeling.vote')),
            ],
        ),
        migrations.CreateModel(
            name='Withdrawal',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('reason', models.CharField(choices=[('undone', 'Undone'), ('rejected', 'Rejected')], max_length=10)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('vote', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='withdrawal', to='labeling.vote')),
            ],
        ),
        migrations.AddField(
            model_name='vote',
            name='replaces',
            field=models.OneToOneField(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='replacement', to='labeling.withdrawal'),
        ),
        migrations.AddConstraint(
            model_name='batch',
            constraint=models.UniqueConstraint(condition=models.Q(('whole', False)), fields=('campaign',), name='one_import_at_a_time'),
        ),
        migrations.AddConstraint(
            model_name='annotator',
            constraint=models.UniqueConstraint(fields=('campaign', 'channel', 'name'), name='annotator_name_once'),
        ),
        migrations.AddConstraint(
            model_name='annotator',
            constraint=models.UniqueConstraint(fields=('campaign', 'user'), name='annotator_user_once'),
        ),
        migrations.AddConstraint(
            model_name='estimatesversion',
            constraint=models.UniqueConstraint(fields=('campaign', 'number'), name='estimates_number_once'),
        ),
        migrations.AddConstraint(
            model_name='doubt',
            constraint=models.UniqueConstraint(fields=('item', 'kind'), name='doubt_once'),
        ),
        migrations.AddIndex(
            model_name='lease',
            index=models.Index(fields=['item', 'annotator'], name='lease_seen'),
        ),
        migrations.AddIndex(
            model_name='lease',
            index=models.Index(fields=['annotator', 'state'], name='lease_of_annotator'),
        ),
        migrations.AddIndex(
            model_name='lease',
            index=models.Index(fields=['state', 'expires_at'], name='lease_due'),
        ),
        migrations.AddConstraint(
            model_name='payment',
            constraint=models.UniqueConstraint(fields=('campaign', 'channel', 'reference'), name='paid_once'),
        ),
        migrations.AddIndex(
            model_name='item',
            index=models.Index(condition=models.Q(('open_places__gt', 0)), fields=['campaign', 'position', 'batch'], name='item_queue'),
        ),
        migrations.AddIndex(
            model_name='item',
            index=models.Index(condition=models.Q(('escalated_at__isnull', False), ('open_places__gt', 0)), fields=['campaign', 'escalated_at'], name='item_round_two_queue'),
        ),
        migrations.AddIndex(
            model_name='item',
            index=models.Index(condition=models.Q(('answer__gt', '')), fields=['campaign'], name='item_controls'),
        ),
        migrations.AddConstraint(
            model_name='item',
            constraint=models.UniqueConstraint(fields=('campaign', 'key'), name='item_key_once'),
        ),
        migrations.AddConstraint(
            model_name='item',
            constraint=models.CheckConstraint(condition=models.Q(('state', 'gold'), ('label', ''), _connector='XOR'), name='item_has_label_when_gold'),
        ),
        migrations.AddConstraint(
            model_name='screeningtry',
            constraint=models.UniqueConstraint(fields=('annotator', 'number'), name='screening_try_once'),
        ),
        migrations.AddConstraint(
            model_name='marker',
            constraint=models.CheckConstraint(condition=models.Q(models.Q(('end', None), ('start', None)), models.Q(('end', django.db.models.expressions.CombinedExpression(models.F('start'), '+', django.db.models.functions.text.Length('text'))), ('end__gt', models.F('start')), ('end__isnull', False), ('start__isnull', False)), _connector='OR'), name='marker_spans_its_text'),
        ),
        migrations.AddConstraint(
            model_name='vote',
            constraint=models.UniqueConstraint(condition=models.Q(('replaces', None)), fields=('item', 'annotator'), name='one_vote_each'),
        ),
    ]
